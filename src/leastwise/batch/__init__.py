"""Groups, streams and clusters: many sets of moments, on the one solve and the one inference."""
