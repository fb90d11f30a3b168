"""What the functions of the API return."""
