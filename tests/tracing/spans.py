"""Spans for tests, written in few words."""

import itertools

from ragauge.store.trace_records import Span
from ragauge.tracing.values import put_documents

TRACE = "ab" * 16
START = 1_800_000_000  # 2027-01-15T08:00:00Z
_numbers = itertools.count(1)


def span(number, kind=None, attributes=None, parent=None, time=(0, 1), trace=TRACE, **fields):
    """`time` is its start and end, in seconds after `at`."""
    at = fields.pop("at", START)
    own = {"openinference.span.kind": kind} if kind else {}
    return Span(
        trace,
        f"{number:016x}",
        fields.pop("name", (kind or "span").lower()),
        *(int(at * 1e9) + round(moment * 1e9) for moment in time),
        parent and f"{parent:016x}",
        attributes=own | (attributes or {}),
        **fields,
    )


def documents(*texts, prefix="retrieval.documents"):
    attributes = {}
    put_documents(attributes, prefix, texts)
    return attributes


def query(
    at=START,
    question="How long do refunds take?",
    answer="Refunds take five days.",
    chunks=("Refunds take five days.",),
    model="gpt-4o-mini",
    tokens=(100, 20),
    seconds=1.0,
    project="shop",
    version="1",
    error=None,
    scores=None,
):
    """The spans of one new trace, in the order in which they end: the root is last."""
    shared = {
        "trace": f"{next(_numbers):032x}",
        "at": at,
        "resource": {"service.name": project, "service.version": version},
    }
    usage = {"llm.token_count.prompt": tokens[0], "llm.token_count.completion": tokens[1]}
    found = [
        span(2, "RETRIEVER", documents(*chunks), 1, (0, seconds / 4), **shared),
        span(3, "LLM", {"llm.model_name": model, **usage}, 1, (seconds / 4, seconds), **shared),
    ]
    for number, (name, value) in enumerate((scores or {}).items(), 4):
        score = {"evaluations.0.evaluation.name": name, "evaluations.0.evaluation.score": value}
        found.append(span(number, "EVALUATOR", score, 1, (seconds, seconds), **shared))
    texts = {"input.value": question, "output.value": answer}
    return [*found, span(1, "CHAIN", texts, None, (0, seconds), error=error, **shared)]


class Collector:
    """An exporter that keeps what it is given."""

    def __init__(self):
        self.spans = []

    def export(self, spans):
        self.spans += spans
        return 0

    def close(self):
        pass
