"""`assess`: a champion's held-out tests, and what plasticity contributed to them."""
