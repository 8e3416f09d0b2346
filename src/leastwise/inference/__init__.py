"""Tests, intervals and diagnostics, for any kind of model."""
