"""From records to a document that people read."""

from leastwise.report import curves, verdicts

__all__ = ["curves", "verdicts"]  # importing them registers their sentences
