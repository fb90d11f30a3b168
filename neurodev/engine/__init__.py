"""Runs lifetimes side by side in SIMD lanes. docs/architecture.md has the overview."""
