"""Checking a quality score, from traces or from golden runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ragauge.monitor.alerts.evidence import BLOCK_DAYS, Level, Noise, best_level
from ragauge.monitor.alerts.readings import Reading, Watch
from ragauge.monitor.alerts.rules import BEST
from ragauge.monitor.measures import JUDGED_NDCG, measure_named
from ragauge.monitor.options import parse_duration
from ragauge.store.database import Store
from ragauge.store.rollups import DAY, read_rollups
from ragauge.store.runs import StoredRun
from ragauge.store.totals import Moments, Totals

SIGNIFICANCE = 0.002
"""Strict, because a rule is checked all day, every day."""
BEST_OF_DAYS = 182
MIN_BASELINE_DAYS = 5
MIN_BASELINE_RUN_DAYS = 3


def online_name(measure: str) -> str:
    """Traces have no gold, so their nDCG is that of the judge's verdicts on the chunks."""
    return JUDGED_NDCG if measure == "ndcg@5" else measure


def check_traces(store: Store, watch: Watch) -> Reading:
    source = measure_named(online_name(watch.rule.measure)).source
    options: dict[str, Any] = {"coarsest": DAY, "percentiles": False, **watch.labels}

    def days(since: float, until: float) -> dict[int, Moments]:
        buckets = read_rollups(store, since, until, **options)
        return _by_day((start, totals[source]) for start, _, totals in buckets)

    return check_days(days, watch)


def check_days(days: Callable[[float, float], Mapping[int, Moments]], watch: Watch) -> Reading:
    """`days` gives the scores between two moments, by day."""
    first, start = _periods(watch)
    usual, recent = days(first, start // DAY * DAY), days(start, watch.now)
    return judge_days(watch, usual, list(recent.values()), watch.rule.min_count, MIN_BASELINE_DAYS)


def check_runs(runs: Sequence[StoredRun], watch: Watch) -> Reading:
    """Each run is one observation: its rows are the same every time, so they add no chance."""
    name = watch.rule.measure
    means = [
        (run.info.created.timestamp(), Moments(1, mean, mean * mean))
        for run in runs
        if name in run.outcome.metrics and (mean := run.outcome.metrics[name].mean) is not None
    ]
    first, start = _periods(watch)
    usual = _by_day(pair for pair in means if first <= pair[0] < start)
    recent = _by_day(pair for pair in means if start <= pair[0] <= watch.now)
    return judge_days(watch, usual, list(recent.values()), 1, MIN_BASELINE_RUN_DAYS)


def judge_days(
    watch: Watch,
    usual: Mapping[int, Moments],
    recent: Sequence[Moments],
    min_count: int,
    min_days: int,
) -> Reading:
    """`usual` holds the days before the window, by number, and `recent` the window's."""
    rule, start = watch.rule, watch.rule.window_start(watch.now)
    if (count := sum(day.count for day in recent)) < min_count:
        detail = (
            f"It needs {min_count} scores of {rule.measure} {watch.period(start)}, and has {count}."
        )
        return Reading("warming_up", detail)
    latest = [usual[day] for day in sorted(usual)]
    latest = latest[-BLOCK_DAYS:] if rule.against == BEST else latest
    noise = Noise.of(latest, recent)
    if (fixed := watch.fixed_baseline if rule.change else rule.limit) is not None:
        standard = Level(fixed)
    elif len(usual) < min_days:
        detail = (
            f"Its baseline needs {min_days} days of scores before the window, and has {len(usual)}."
        )
        return Reading("warming_up", detail, noise.level(recent).mean)
    elif rule.against == BEST:
        standard = best_level(usual, noise, rule.direction)
    else:
        standard = noise.level(latest)
    level = noise.level(recent)
    worse_by = rule.direction * (level.mean - standard.mean)
    is_sure = noise.chance(worse_by, level.variance + standard.variance) < SIGNIFICANCE
    return watch.verdict(level.mean, standard.mean if rule.change else None, is_sure, start)


def _periods(watch: Watch) -> tuple[float, float]:
    """When the baseline's days begin, and when the window does."""
    rule = watch.rule
    start = rule.window_start(watch.now)
    days = f"{BEST_OF_DAYS}d" if rule.against == BEST else rule.against or f"{BLOCK_DAYS}d"
    return start // DAY * DAY - parse_duration(days), start


def _by_day(observed: Iterable[tuple[float, Moments]]) -> dict[int, Moments]:
    days: defaultdict[int, Totals] = defaultdict(Totals)
    for moment, moments in observed:
        if moments.count:
            days[int(moment // DAY)].merge(Totals({"score": moments}))
    return {day: totals["score"] for day, totals in days.items()}
