"""Helpers that know nothing of neuroevolution."""
