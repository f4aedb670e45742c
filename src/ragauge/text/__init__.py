"""Sentences, claims, words and numbers. No I/O."""
