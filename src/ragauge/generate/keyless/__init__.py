"""Writing and checking questions with a small model on this machine."""
