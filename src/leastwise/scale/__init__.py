"""Rows that come in batches, here or on a cluster."""
