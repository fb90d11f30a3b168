"""Run folders, and what is saved in them."""
