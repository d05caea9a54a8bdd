"""Compiles kernels and their tables. Only this folder uses Numba's internals; it knows no YARN."""
