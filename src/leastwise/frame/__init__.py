"""From a formula, row options and a table to the rows and variables that a model reads."""
