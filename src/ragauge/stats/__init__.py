"""Intervals and tests. No I/O, and no knowledge of metrics."""
