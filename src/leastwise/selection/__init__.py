"""Comparing the terms of a linear model, and choosing among them."""
