"""From records to a document that people read."""

from leastwise.report import verdicts

__all__ = ["verdicts"]  # importing it registers its sentences
