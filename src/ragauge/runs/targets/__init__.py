"""The user's system, asked for its answers: code, an HTTP service, or a model with a prompt."""
