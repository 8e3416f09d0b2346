"""Straight lines for data with errors in both variables, and the comparison of two methods."""
