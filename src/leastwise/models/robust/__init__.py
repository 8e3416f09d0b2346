"""Fits that withstand wild rows."""
