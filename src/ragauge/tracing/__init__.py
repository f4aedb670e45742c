"""Decorators and exporters for traces, and the reading of a trace as a sample."""
