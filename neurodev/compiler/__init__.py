"""Turns plain Python functions into cached machine code. Knows nothing about evolution."""
