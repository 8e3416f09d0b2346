"""Using a fit backwards: x from y, the x that keeps y within limits, and analytical calibration."""
