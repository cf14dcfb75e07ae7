"""Numba, and explicit vectors for kernels."""
