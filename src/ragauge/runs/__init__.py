"""Evaluating, and what follows from a run: gates, comparisons, causes, calibration."""
