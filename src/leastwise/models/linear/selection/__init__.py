"""Choosing terms."""
