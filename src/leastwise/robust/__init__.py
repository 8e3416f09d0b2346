"""Remedies: robust covariances, Huber regression and the Box-Cox transform."""
