import os

import pytest

import ragauge
from ragauge.integrations.platforms import sending

ROWS = [
    {"id": "a", "question": "Tea?", "reference": "Green", "relevant_ids": ["t"], "team": "red"},
    {"id": "b", "question": "Ice?", "reference": "Cold", "relevant_ids": ["i"]},
    {"id": "c", "question": "Ünknown?", "reference": "Green"},
]
CHUNKS = [{"id": "t", "text": "Tea is green."}, {"id": "i", "text": "Ice is cold."}]
SCORES = [("exact_match", 0), ("exact_match", 1), ("exact_match", 1), ("mrr@5", 0.5), ("mrr@5", 1)]


@ragauge.trace(kind="retrieval")
def search(question):
    return CHUNKS


def rag(question):
    return {"answer": "Green", "contexts": search(question)}


@pytest.fixture(autouse=True)
def no_real_platform(monkeypatch):
    prefixes = ("WANDB", "WF_", "WEAVE", "OPIK", "LANGFUSE", "LANGSMITH", "LANGCHAIN", "PHOENIX")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(sending, "WAITS", (0, 0))


@pytest.fixture
def run():
    """With the `SCORES`, and one score that is skipped."""
    return ragauge.evaluate(ROWS, ["mrr@5", "exact_match"], target=rag, name="tea-512 v2")
