"""The measures in Prometheus's text format. Counters come from the store, so restarts keep them."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ragauge.monitor.golden import golden_runs
from ragauge.monitor.measures import (
    FAULTS,
    LATENCIES,
    MEASURES,
    PERCENTILES,
    by_segment,
    month_start,
    score_names,
)
from ragauge.store.alerts import AlertRecords
from ragauge.store.rollups import DAY, HOUR
from ragauge.store.totals import FAILED, SCORE, SKIPPED, Segment, Totals

if TYPE_CHECKING:
    from ragauge.monitor.service import Monitor

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
STAGES = dict(zip(("total", "retrieval", "generation"), LATENCIES, strict=True))
LABELS = Segment._fields
Rows = Iterable[tuple[Sequence[str], float | None]]
BySegment = dict[Segment, Totals]


def exposition(monitor: "Monitor") -> bytes:
    return generate_latest(_Everything(monitor))


class _Everything(Collector):
    def __init__(self, monitor: "Monitor") -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        store, now = self._monitor.store, time.time()
        ever = by_segment(store)
        yield from _intake(ever)
        queried = {segment: totals for segment, totals in ever.items() if totals["latency"].count}
        yield from _counters(queried)
        yield _histogram(queried)
        yield from _last_hour(by_segment(store, now - HOUR, now))
        spans = {"24h": now - DAY, "7d": now - 7 * DAY}
        yield _scores({k: by_segment(store, t, now, percentiles=False) for k, t in spans.items()})
        spans = {"day": now // DAY * DAY, "month": month_start(now)}
        yield _spend({k: by_segment(store, t, now, percentiles=False) for k, t in spans.items()})
        yield from _golden(self._monitor)
        yield from _server(self._monitor, now)


def _gauge(name: str, meaning: str, labels: Sequence[str], rows: Rows) -> Metric:
    return _filled(GaugeMetricFamily(f"ragauge_{name}", meaning, labels=labels), rows)


def _counter(name: str, meaning: str, labels: Sequence[str], rows: Rows) -> Metric:
    return _filled(CounterMetricFamily(f"ragauge_{name}", meaning, labels=labels), rows)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, rows: Rows) -> Metric:
    for labels, value in rows:
        if value is not None:  # unknown is absent, never 0
            family.add_metric(labels, value)
    return family


def _intake(ever: BySegment) -> Iterator[Metric]:
    # By project alone: a trace's model is not known until its last spans come.
    traces: Counter[tuple[str]] = Counter()
    spans: Counter[tuple[str]] = Counter()
    for segment, totals in ever.items():
        traces[segment.project,] += totals["spans"].count
        spans[segment.project,] += round(totals["spans"].total)
    yield _counter("traces", "Production traces taken in.", ["project"], traces.items())
    yield _counter("spans", "Their spans.", ["project"], spans.items())


def _counters(ever: BySegment) -> Iterator[Metric]:
    def family(
        name: str, meaning: str, label: str, rows: dict[Segment, dict[str, float]]
    ) -> Metric:
        flat = (((*s, key), value) for s, row in rows.items() for key, value in row.items())
        return _counter(name, meaning, (*LABELS, label), flat)

    plain = {
        "queries": ("Finished queries.", "latency"),
        "unpriced_queries": ("Queries whose cost is unknown.", "unpriced"),
        "tool_calls": ("Calls of tools.", "tool_failure"),
    }
    for name, (meaning, source) in plain.items():
        yield _counter(name, meaning, LABELS, ((s, t[source].count) for s, t in ever.items()))
    costs = ((s, t["cost"].total) for s, t in ever.items() if t["cost"].count)
    yield _counter("cost_dollars", "Cost of the queries whose price is known.", LABELS, costs)
    tokens = {
        s: {side: MEASURES[f"{side}_tokens"].read(t) or 0 for side in ("input", "output")}
        for s, t in ever.items()
    }
    yield family("tokens", "Tokens of the app's model calls.", "direction", tokens)
    faults = {s: {fault: t[fault].total for fault in FAULTS} for s, t in ever.items()}
    yield family("faults", "Queries, or tool calls, with a fault.", "fault", faults)
    votes = {
        s: {
            "thumbs_up": t["thumbs_up"].total,
            "thumbs_down": t["thumbs_up"].count - t["thumbs_up"].total,
            "task_success": t["task_success"].total,
            "task_failure": t["task_success"].count - t["task_success"].total,
        }
        for s, t in ever.items()
    }
    # A vote can be changed, and a late span can change a score, so these are gauges.
    flat = (((*s, kind), count) for s, row in votes.items() for kind, count in row.items())
    yield _gauge("feedback", "Traces by their latest feedback.", (*LABELS, "kind"), flat)
    statuses = {"scored": SCORE, "skipped": SKIPPED, "failed": FAILED}
    counts = (
        ((*segment, name, status), totals[prefix + name].count)
        for segment, totals in ever.items()
        for name in score_names(totals)
        for status, prefix in statuses.items()
    )
    yield _gauge("scored_traces", "Traces by score status.", (*LABELS, "metric", "status"), counts)


def _histogram(ever: BySegment) -> Metric:
    name = "ragauge_latency_seconds"
    family = Metric(name, "Time of a query, and of its retrieval and generation.", "histogram")
    for segment, totals in ever.items():
        for stage, source in STAGES.items():
            labels, moments = {**segment._asdict(), "stage": stage}, totals[source]
            for limit in BUCKETS:
                within = moments.count - totals.count_above(source, limit)
                family.add_sample(f"{name}_bucket", {**labels, "le": str(float(limit))}, within)
            family.add_sample(f"{name}_bucket", {**labels, "le": "+Inf"}, moments.count)
            family.add_sample(f"{name}_count", labels, moments.count)
            family.add_sample(f"{name}_sum", labels, moments.total)
    return family


def _last_hour(recent: BySegment) -> Iterator[Metric]:
    latencies = (
        ((*segment, stage, str(percent)), totals.percentile(source, percent))
        for segment, totals in recent.items()
        for stage, source in STAGES.items()
        for percent in PERCENTILES
    )
    labels = (*LABELS, "stage", "percentile")
    yield _gauge("recent_latency_seconds", "Percentiles over the last hour.", labels, latencies)
    rates = (((*s, fault), t[fault].mean) for s, t in recent.items() for fault in FAULTS)
    yield _gauge("recent_fault_ratio", "Rates over the last hour.", (*LABELS, "fault"), rates)
    means = {"recent_query_tokens": "tokens_per_query", "recent_query_dollars": "cost_per_query"}
    for name, measure in means.items():
        rows = ((segment, MEASURES[measure].read(totals)) for segment, totals in recent.items())
        yield _gauge(name, "Mean for a query over the last hour.", LABELS, rows)


def _scores(windows: dict[str, BySegment]) -> Metric:
    rows = (
        ((*segment, name, window), totals[SCORE + name].mean)
        for window, found in windows.items()
        for segment, totals in found.items()
        for name in score_names(totals)
    )
    return _gauge("score", "Mean of a quality score.", (*LABELS, "metric", "window"), rows)


def _spend(periods: dict[str, BySegment]) -> Metric:
    rows = (
        ((*segment, period), MEASURES["cost"].read(totals))
        for period, found in periods.items()
        for segment, totals in found.items()
    )
    return _gauge("spend_dollars", "Cost so far this UTC day or month.", (*LABELS, "period"), rows)


def _golden(monitor: "Monitor") -> Iterator[Metric]:
    latest = {
        name: runs[0] for name, runs in golden_runs(monitor.store, monitor.options.golden).items()
    }
    means = (
        ((name, metric), summary.mean)
        for name, run in latest.items()
        for metric, summary in run.outcome.metrics.items()
    )
    yield _gauge("golden_score", "Mean in the latest run of this name.", ("run", "metric"), means)
    times = (([name], run.info.created.timestamp()) for name, run in latest.items())
    yield _gauge("golden_run_timestamp_seconds", "When that run began.", ["run"], times)


def _server(monitor: "Monitor", now: float) -> Iterator[Metric]:
    status, intake = monitor.scoring.status(now), monitor.intake
    yield _gauge("scoring_waiting", "Traces in the scoring queue.", [], [([], status["waiting"])])
    yield _gauge("judge_spend_dollars", "The judge's cost today.", [], [([], status["cost_today"])])
    answers = (([str(code)], count) for code, count in sorted(intake.responses.items()))
    yield _counter("intake_requests", "OTLP requests to this process.", ["status"], answers)
    rejected: Rows = [([], intake.rejected_spans)]
    yield _counter("rejected_spans", "Spans that this process refused.", [], rejected)
    states = (((s.rule, s.project, s.status), 1) for s in AlertRecords(monitor.store).states())
    yield _gauge(
        "alert", "1 for each rule's present status.", ("rule", "project", "status"), states
    )
