"""A fit for each of many groups."""
