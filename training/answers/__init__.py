"""Fits the heads that judge correctness and relevance."""

from training.answers.fitting import fit

__all__ = ["fit"]
