"""Studies: conditions x tasks x seeds, planned, run and compared."""
