"""The LLM judge: a row is numbered, asked about in two requests, and checked."""
