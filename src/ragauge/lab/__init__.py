"""Reference RAG strategies, compared on the user's documents."""
