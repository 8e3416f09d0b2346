"""From records to a document that people read."""

from leastwise.report import both_errors, calibration, curves, verdicts

__all__ = ["both_errors", "calibration", "curves", "verdicts"]  # importing them registers their sentences
