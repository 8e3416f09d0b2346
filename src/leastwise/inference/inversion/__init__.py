"""x from y."""
