"""Linear least squares: moments, the solve, and inference."""
