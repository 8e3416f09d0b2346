"""From records to a document that people read."""

from leastwise.report import both_errors, calibration, curves, reading, verdicts

__all__ = ["both_errors", "calibration", "curves", "reading", "verdicts"]  # importing them registers their sentences
