"""Files and feeds, read as text."""
