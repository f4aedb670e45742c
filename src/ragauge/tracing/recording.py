"""Putting spans in a store, whether they came over HTTP or from this process."""

import functools
from collections.abc import Iterable

from ragauge.models.prices import tariff_of
from ragauge.store.database import Store
from ragauge.store.trace_records import Span
from ragauge.store.traces import Summarize, TraceRecords
from ragauge.tracing.summaries import summarize
from ragauge.tracing.views import view_trace
from ragauge.tracing.votes import feedback_in


def record_spans(store: Store, spans: Iterable[Span]) -> list[Span]:
    """Return once they are on disk. The result is those refused, for overfilling their trace."""
    plain, votes = [], []
    for span in spans:
        if vote := feedback_in(span):
            votes.append(vote)
        else:
            plain.append(span)
    return TraceRecords(store).add(plain, votes, summarizer())


def summarizer() -> Summarize:
    """For one batch of traces, in which each model's price is looked up once."""
    tariffs = functools.cache(tariff_of)
    return lambda spans: summarize(view_trace(spans), tariffs)
