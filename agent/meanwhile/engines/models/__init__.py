"""Choosing, downloading and converting models."""
