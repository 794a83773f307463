"""Exact phrases: the sentences that call a tool with no model."""
