"""Spans that ragauge itself makes: around a run's target calls, and for an inline score."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from ragauge.core.findings import Usage
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.store.trace_records import Span
from ragauge.tracing.api import current_tracing, span
from ragauge.tracing.context import current_span
from ragauge.tracing.exporters import StoreExporter
from ragauge.tracing.live import KINDS, LiveSpan, Route
from ragauge.tracing.pipeline import Pipeline

if TYPE_CHECKING:
    from ragauge.store.database import Store

FLUSH_SECONDS = 120.0


class RunTracer:
    """Sends a run's spans to its own store, marked so that they never count as production."""

    def __init__(self, store: "Store", run_id: str) -> None:
        # The target may configure its redaction only when it is first called.
        self._pipeline = Pipeline(StoreExporter(store), lambda s: current_tracing().prepare(s))
        self._route = Route(self._send, {"ragauge.run_id": run_id})
        self._calls: dict[str, list[Span]] = {}
        # Loaded later, these would hold up the event loop, and so add to the target's latency.
        from ragauge.models.prices import tariff_of
        from ragauge.tracing import summaries, views

        tariff_of("")
        self._view, self._usage_of = views.view_trace, summaries.usage_of

    def span(
        self, name: str, inputs: Any = None, metadata: Mapping[str, Any] | None = None
    ) -> LiveSpan:
        """The root of a new trace, for one call of the target."""
        root = LiveSpan(name, KINDS["chain"], self._route)
        root.set(inputs=inputs, metadata=metadata)
        self._calls[root.trace_id] = []
        return root

    def usage(self, root: LiveSpan) -> Usage | None:
        """What the generation spans of a finished call spent, if it had any. Ask once a call."""
        spans = self._calls.pop(root.trace_id)
        return self._usage_of(self._view(spans)) if len(spans) > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipeline.flush(FLUSH_SECONDS)

    def _send(self, finished: Span) -> None:
        if (spans := self._calls.get(finished.trace_id)) is not None:
            spans.append(finished)
        self._pipeline.put(finished)


def record_evaluation(
    sample: Sample, scores: Mapping[str, Score], judge: str | None, seconds: float
) -> None:
    """Add an evaluation span, which ends now, to the current trace. Outside one, do nothing."""
    if current_span() is None:
        return
    opened = span("ragauge.score", "evaluation", inputs=sample.answer)
    opened.start_ns = time.time_ns() - int(seconds * 1e9)
    opened.attributes |= evaluation_attributes(sample, scores, judge)
    opened.end()


def evaluation_attributes(
    sample: Sample, scores: Mapping[str, Score], judge: str | None
) -> dict[str, Any]:
    attributes: dict[str, Any] = {}
    for index, (name, score) in enumerate(scores.items()):
        details = {
            "name": name,
            "score": score.value,
            "label": score.status,
            "explanation": score.reason,
        }
        for key, value in details.items():
            if value is not None:
                attributes[f"evaluations.{index}.evaluation.{key}"] = value
    attributes["ragauge.judge"] = judge or "none"
    attributes["ragauge.cited_sources"] = _cited_sources(sample, scores)
    return attributes


def _cited_sources(sample: Sample, scores: Mapping[str, Score]) -> list[str]:
    """The chunks that the answer cites, or in which the judge found evidence for it."""
    from ragauge.text.citations import find_citations

    chunks = sample.contexts or ()
    cited = {i for found in find_citations(sample.answer or "", chunks) for i in found.contexts}
    for name in ("faithfulness", "grounded"):
        claims = (scores[name].claims or ()) if name in scores else ()
        cited |= {e.context for claim in claims if claim.supported for e in claim.evidence or ()}
    names = (chunks[i].source or chunks[i].id or f"chunk {i + 1}" for i in sorted(cited))
    return list(dict.fromkeys(names))
