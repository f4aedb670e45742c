"""Findings become scores here. One file a family."""
