"""A two-wheeled robot in a walled arena, and its tasks."""
