"""Planning a study, and getting its runs done."""
