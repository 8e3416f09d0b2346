"""Errors, records and wording that every layer shares."""
