"""Defining, validating and running tools."""
