"""Lines with errors in both variables."""
