"""Writing and checking questions with an LLM."""
