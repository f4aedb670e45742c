"""pytest and outside platforms."""
