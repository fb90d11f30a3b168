"""Encodings, one a file."""
