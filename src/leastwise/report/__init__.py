"""From records to a document that people read."""
