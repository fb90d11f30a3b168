"""Writing down what a Python function computes, so that it can be compiled for many lanes."""
