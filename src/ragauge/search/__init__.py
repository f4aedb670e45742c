"""BM25, vectors and the knowledge graph."""
