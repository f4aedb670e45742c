"""Rows for a golden set, from what a run or production showed to be hard."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ragauge.core.errors import InputError
from ragauge.core.results import MetricInfo, Result, RunInfo
from ragauge.core.sample import OUTPUT_FIELDS, Sample
from ragauge.datasets.values import quoted
from ragauge.store.database import Store
from ragauge.store.traces import TraceRecords
from ragauge.tracing.samples import to_sample
from ragauge.tracing.views import view_trace


def candidate(sample: Sample, origin: str) -> Sample:
    """The question and its gold, to be reviewed. What the system said is never taken as gold."""
    observed = {"observed_answer": sample.answer} if sample.has_answer else {}
    return replace(
        sample,
        review="unreviewed",
        metadata={**sample.metadata, "origin": origin, **observed},
        **dict.fromkeys(OUTPUT_FIELDS),  # type: ignore[arg-type]
    )


def from_run(info: RunInfo, results: Iterable[Result]) -> Iterator[Sample]:
    """The failing rows: those with a diagnosed cause, or with a "no" from a yes/no metric."""
    for result in results:
        if result.cause or _fails_a_check(result, info.metrics):
            yield candidate(result.sample, f"run {info.id}")


def from_trace(store: Store, trace_id: str) -> Sample:
    if not (spans := TraceRecords(store).spans(trace_id.lower())):
        raise InputError(f"{store.label} has no trace with the id {quoted(trace_id)}.")
    sample, gaps = to_sample(view_trace(spans))
    if "question" in gaps:
        raise InputError(f"Trace {trace_id} has no question to add: {gaps['question']}.")
    return candidate(sample, f"trace {sample.id}")


def _fails_a_check(result: Result, metrics: Mapping[str, MetricInfo]) -> bool:
    # To decline is neither good nor bad in itself; `abstention` says which.
    checks = ((name, info) for name, info in metrics.items() if info.binary and name != "declined")
    return any(
        result.value(name) == (info.low if info.higher_is_better else info.high)
        for name, info in checks
    )
