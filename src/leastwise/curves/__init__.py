"""Nonlinear least squares: the catalogue of shapes, the search for starts, the solver, and ranking."""
