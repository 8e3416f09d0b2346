"""The public functions, and the fits that they return."""
