"""From tapes and plain Python to cached machine code. The only user of numba and LLVM."""
