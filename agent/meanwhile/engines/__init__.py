"""Engines turn audio or text into transcripts, tool requests and reply audio."""
