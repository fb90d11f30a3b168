"""The memory that the program and the scalar kernels share."""
