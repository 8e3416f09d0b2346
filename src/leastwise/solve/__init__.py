"""Least squares: the basis, its moments, and their solution."""
