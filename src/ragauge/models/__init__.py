"""Clients for chat models, and the local encoders."""
