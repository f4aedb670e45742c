"""Measures of production traffic, for any stretch of time, by project, model and version."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from ragauge.core.errors import InputError
from ragauge.core.results import MetricSummary
from ragauge.store.database import Store
from ragauge.store.rollups import DAY, FIVE_MINUTES, HOUR, read_rollups
from ragauge.store.totals import FAILED, SCORE, SKIPPED, Moments, Segment, Totals

JUDGED_NDCG = "judged_ndcg@5"
LATENCIES = ("latency", "retrieval_latency", "generation_latency")
PERCENTILES = (50, 95, 99)
FAULTS = ("error", "timeout", "tool_failure", "empty_retrieval", "refusal")
STEPS = {"5m": FIVE_MINUTES, "hour": HOUR, "day": DAY, "month": DAY}
MAX_POINTS = 2000


class Measure(NamedTuple):
    """`source` names the quantity in `Totals` that it is read from."""

    kind: Literal["total", "mean", "rate", "percentile", "quality"]
    source: str
    read: Callable[[Totals], float | None]
    percent: int = 0


def _mean(kind: Literal["mean", "rate", "quality"], source: str) -> Measure:
    return Measure(kind, source, lambda totals: totals[source].mean)


def _percentile(source: str, percent: int) -> Measure:
    return Measure("percentile", source, lambda totals: totals.percentile(source, percent), percent)


def _sum(source: str) -> Measure:
    return Measure("total", source, lambda totals: round(totals[source].total))


def _count(source: str) -> Measure:
    return Measure("total", source, lambda totals: totals[source].count)


def _cost(totals: Totals) -> float | None:
    return None if totals["unpriced"].count else totals["cost"].total


MEASURES: dict[str, Measure] = {
    "traces": Measure("total", "spans", lambda t: t["spans"].count - t["expired"].count),
    "spans": Measure("total", "spans", lambda t: round(t["spans"].total - t["expired"].total)),
    "queries": _count("latency"),
    **{f"{name}_p{p}": _percentile(name, p) for name in LATENCIES for p in PERCENTILES},
    "tokens": _sum("tokens"),
    "input_tokens": _sum("input_tokens"),
    "output_tokens": Measure(
        "total", "tokens", lambda t: round(t["tokens"].total - t["input_tokens"].total)
    ),
    "tokens_per_query": _mean("mean", "tokens"),
    "cost": Measure("total", "cost", _cost),
    "known_cost": Measure("total", "cost", lambda t: t["cost"].total),
    "cost_per_query": Measure(
        "mean", "cost", lambda t: None if _cost(t) is None else t["cost"].mean
    ),
    "unpriced_queries": _count("unpriced"),
    **{f"{fault}_rate": _mean("rate", fault) for fault in FAULTS},
    "thumbs": _count("thumbs_up"),
    "thumbs_up_rate": _mean("quality", "thumbs_up"),
    "task_success_rate": _mean("quality", "task_success"),
}


def measure_named(name: str) -> Measure:
    """Any other name is taken for a score's."""
    return MEASURES.get(name) or _mean("quality", SCORE + name)


def total_of(
    store: Store, since: float | None = None, until: float | None = None, **options: Any
) -> Totals:
    """`options` are those of `read_rollups`."""
    merged = Totals()
    for _, _, totals in read_rollups(store, since, until, **options):
        merged.merge(totals)
    return merged


def by_segment(
    store: Store, since: float | None = None, until: float | None = None, **options: Any
) -> dict[Segment, Totals]:
    merged: defaultdict[Segment, Totals] = defaultdict(Totals)
    for _, segment, totals in read_rollups(store, since, until, **options):
        merged[segment].merge(totals)
    return dict(sorted(merged.items()))


def known_labels(store: Store) -> dict[str, list[str]]:
    """Every "project", "model", "version" and "metric" that has been seen."""
    found = by_segment(store, percentiles=False)
    labels = {name: {getattr(segment, name) for segment in found} for name in Segment._fields}
    labels["metric"] = {name for totals in found.values() for name in score_names(totals)}
    return {name: sorted(values - {""}) for name, values in labels.items()}


def summarize_traffic(
    store: Store,
    since: float | None = None,
    until: float | None = None,
    by: Sequence[str] = (),
    **labels: str | None,
) -> dict[str, Any]:
    """Every measure, and under "scores" each metric's `MetricSummary`.

    `by` adds "groups": the same for each project, model or version. `labels` keep only one.
    """
    whole = Totals()
    groups: defaultdict[tuple[str, ...], Totals] = defaultdict(Totals)
    group_of = _grouping(by)
    for segment, totals in by_segment(store, since, until, **labels).items():
        whole.merge(totals)
        groups[group_of(segment)].merge(totals)
    summary = figures(whole)
    if by:
        summary["groups"] = [
            dict(zip(by, key, strict=True)) | figures(t) for key, t in groups.items()
        ]
    return summary


def series(
    store: Store,
    since: float,
    until: float,
    step: str = "day",
    by: Sequence[str] = (),
    **labels: str | None,
) -> list[dict[str, Any]]:
    """The figures of each whole step (UTC) that had traffic, with its start as "time"."""
    if step not in STEPS:
        raise InputError(f'"{step[:40]}" is not a step. The steps are: {", ".join(STEPS)}.')
    grain = STEPS[step]
    if (until - since) / (grain * (30 if step == "month" else 1)) > MAX_POINTS:
        raise InputError(f"A series has at most {MAX_POINTS:,} points. Take a longer step.")
    floor = month_start if step == "month" else lambda moment: moment // grain * grain
    points: defaultdict[tuple[float, tuple[str, ...]], Totals] = defaultdict(Totals)
    group_of = _grouping(by)
    options: dict[str, Any] = {"coarsest": grain, **labels}
    ceiling = math.ceil(until / grain) * grain
    for start, segment, totals in read_rollups(store, floor(since), ceiling, **options):
        if (key := (floor(start), group_of(segment))) in points:
            points[key].merge(totals)
        else:
            points[key] = totals
    return [
        {"time": time, **dict(zip(by, group, strict=True)), **figures(totals)}
        for (time, group), totals in sorted(points.items())
    ]


def figures(totals: Totals) -> dict[str, Any]:
    found: dict[str, Any] = {name: measure.read(totals) for name, measure in MEASURES.items()}
    return {**found, "scores": {name: _summary(totals, name) for name in score_names(totals)}}


def score_names(totals: Totals) -> list[str]:
    return sorted({name.partition(":")[2] for name in totals.sums if ":" in name})


def month_start(moment: float) -> float:
    day = datetime.fromtimestamp(moment, UTC)
    return datetime(day.year, day.month, 1, tzinfo=UTC).timestamp()


def _grouping(by: Sequence[str]) -> Callable[[Segment], tuple[str, ...]]:
    if unknown := set(by) - set(Segment._fields):
        raise InputError(f'Measures go by project, model or version, not by "{min(unknown)[:40]}".')
    return lambda segment: tuple(getattr(segment, name) for name in by)


def _summary(totals: Totals, name: str) -> MetricSummary:
    scored, skipped, failed = (totals[prefix + name] for prefix in (SCORE, SKIPPED, FAILED))
    return MetricSummary(scored.mean, *_interval(scored), scored.count, skipped.count, failed.count)


def _interval(scored: Moments) -> tuple[float | None, float | None]:
    count, mean = scored.count, scored.mean
    if mean is None:
        return None, None
    if not 0 <= scored.squares <= scored.total + 1e-9:  # its values are not all from 0 to 1
        if count < 2:
            return None, None
        reach = (1.96 + 2.4 / (count - 1)) * math.sqrt(scored.scatter / (count - 1) / count)
        return mean - reach, mean + reach
    from ragauge.stats.intervals import TAIL, Sums

    sums = Sums(count, scored.total, scored.squares, scored.total, count)
    return sums.bound(TAIL, 0, 0, 1), sums.bound(1 - TAIL, 1, 0, 1)
