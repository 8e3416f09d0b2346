"""Whether a fitted model can be trusted: one file for each question."""
