"""Balancing one or two poles on a cart."""
