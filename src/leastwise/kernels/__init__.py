"""Arrays in, arrays out. The only layer that knows Numba."""
