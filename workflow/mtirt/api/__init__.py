"""Fit studies and open their results from Python."""
