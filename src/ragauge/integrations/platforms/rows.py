"""A run's rows as traces, each with an evaluation span."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from ragauge.core.cache import digest
from ragauge.core.results import Result, RunInfo
from ragauge.core.score import Score
from ragauge.runs.run import Run
from ragauge.store.database import Store
from ragauge.store.trace_records import Span
from ragauge.store.traces import TraceRecords
from ragauge.tracing.evaluation import evaluation_attributes
from ragauge.tracing.live import KINDS
from ragauge.tracing.values import put_documents, put_value, to_json

TICK_NS = 1_000_000  # platforms order by time, to the millisecond


class TracedRow(NamedTuple):
    """The root comes first in `spans`, and a parent before its children."""

    result: Result
    spans: list[Span]

    @property
    def root(self) -> Span:
        return self.spans[0]

    @property
    def scored(self) -> dict[str, Score]:
        """Platforms take only numbers. The evaluation span tells of the other scores."""
        return {name: s for name, s in self.result.scores.items() if s.value is not None}


def traced_rows(run: Run, store: Store) -> Iterator[TracedRow]:
    """The target's own spans where the store has them, or else spans made from the row."""
    traces, info = TraceRecords(store), run.info
    for position, result in enumerate(run):
        trace_id = result.target_call and result.target_call.trace_id
        recorded = _parents_first(traces.spans(trace_id)) if trace_id else []
        root, *rest = recorded or _made_up(result, info, position)
        about = {"metadata": to_json(about_row(result, info))}
        root = replace(root, attributes=root.attributes | about)
        evaluation = _child(root, "ragauge.score", "evaluation", root.end_ns)
        put_value(evaluation.attributes, "input", result.sample.answer or "")
        put_value(evaluation.attributes, "output", {n: result.value(n) for n in result.scores})
        judge = info.judge.name if info.judge else None
        evaluation.attributes |= evaluation_attributes(result.sample, result.scores, judge)
        yield TracedRow(result, [root, *rest, evaluation])


def about_row(result: Result, info: RunInfo) -> dict[str, Any]:
    sample = result.sample
    known = {
        "run": info.name,
        "run_id": info.id,
        "dataset": info.dataset.name,
        "row": sample.id,
        "reference": sample.reference,
        "cause": result.cause,
    }
    return {**sample.metadata, **info.params, **{k: v for k, v in known.items() if v}}


def _made_up(result: Result, info: RunInfo, position: int) -> list[Span]:
    sample, call = result.sample, result.target_call
    trace_id = (call and call.trace_id) or digest(info.id, position)
    start = int(info.created.timestamp() * 1000) * 1_000_000 + position * TICK_NS
    end = start + (int(call.seconds * 1e9) if call else 0)
    attributes: dict[str, Any] = {"openinference.span.kind": KINDS["chain"]}
    put_value(attributes, "input", sample.question or "")
    put_value(attributes, "output", sample.answer or "")
    error = call.error if call else None
    root = Span(trace_id, trace_id[:16], info.name, start, end, error=error, attributes=attributes)
    if sample.contexts is None and sample.retrieved_ids is None:
        return [root]
    retrieval = _child(root, "retrieval", "retrieval", start)
    put_value(retrieval.attributes, "input", sample.question or "")
    documents = sample.contexts or [{"id": id_, "text": ""} for id_ in sample.retrieved_ids or ()]
    put_documents(retrieval.attributes, "retrieval.documents", documents)
    return [root, retrieval]


def _child(root: Span, name: str, kind: str, time_ns: int) -> Span:
    attributes = {"openinference.span.kind": KINDS[kind]}
    span_id = digest(root.span_id, name)[:16]
    return Span(
        root.trace_id,
        span_id,
        name,
        time_ns,
        time_ns,
        root.span_id,
        attributes=attributes,
        resource=root.resource,
    )


def _parents_first(spans: list[Span]) -> list[Span]:
    """Only what hangs from the root: a platform drops a span whose parent never comes."""
    ordered = [span for span in spans if span.parent_id is None][:1]
    for parent in ordered:
        ordered += [span for span in spans if span.parent_id == parent.span_id]
    return ordered
