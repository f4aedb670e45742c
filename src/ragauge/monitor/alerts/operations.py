"""Checking how the service runs: its faults, latency, tokens, cost and signs of life."""

import math
from typing import Any

from ragauge.monitor.alerts.readings import Reading, Watch, lasting
from ragauge.monitor.alerts.rules import BEST
from ragauge.monitor.measures import MEASURES, Measure, total_of
from ragauge.monitor.options import parse_duration
from ragauge.monitor.scoring import OnlineScoring
from ragauge.store.database import Store
from ragauge.store.rollups import DAY, FIVE_MINUTES, HOUR, read_rollups
from ragauge.store.totals import Totals
from ragauge.store.trace_search import newest_start

BASELINE = "7d"
MIN_BASELINE_COUNT = 50
MIN_RATE_RISE = 0.02
MIN_LATENCY_RISE = 0.05
SURPRISE = 9.0
"""The log-likelihood ratio that rules out chance: about one window in 100,000."""
UNKNOWN_PRICE = (
    "The cost of {count:,} queries is unknown: their model has no listed price, or their spans no "
    "token counts. Give the price in [prices]."
)


def check_measure(store: Store, watch: Watch) -> Reading:
    rule, measure = watch.rule, MEASURES[watch.rule.measure]
    if rule.limit is None and rule.change is None:
        setting = rule.name.replace("cost", "budget")
        return Reading("cannot_fire", f"No budget is set. Give {setting} in [alerts].")
    options: dict[str, Any] = {"percentiles": measure.kind == "percentile", **watch.labels}
    start, recent = _window(store, watch, measure, options)
    if measure.source == "cost" and recent["unpriced"].count:
        return _check_unpriced(watch, recent, start)
    value, count = measure.read(recent), recent[measure.source].count
    if value is None or (measure.kind != "total" and count < rule.min_count):
        detail = f"It needs {rule.min_count} queries with {rule.measure}, and has {count}."
        return Reading("warming_up", detail, value)
    if rule.change is None:
        return watch.verdict(value, None, True, start)

    baseline, usual_count = watch.fixed_baseline, math.inf
    if baseline is None:
        baseline, usual_count = _baseline(store, watch, measure, start, options)
    if baseline is None or usual_count < MIN_BASELINE_COUNT:
        detail = f"Its baseline needs {MIN_BASELINE_COUNT} earlier queries, and has {usual_count}."
        return Reading("warming_up", detail, value)
    is_sure = _is_sure(measure, recent, value, baseline, usual_count)
    reading = watch.verdict(value, baseline, is_sure, start)
    if measure.kind == "rate" and abs(value - baseline) < MIN_RATE_RISE / 2:
        return reading._replace(status="ok")  # from a baseline of 0, any fault is a doubling
    return reading


def check_silence(store: Store, watch: Watch) -> Reading:
    """Quiet is a fault only if the same hours are usually busy: nights and weekends may not be."""
    now, rule = watch.now, watch.rule
    if (last := newest_start(store, watch.project, now + FIVE_MINUTES)) is None:
        return Reading("warming_up", "No trace is stored.")
    quiet = max(now - last, 0.0)
    detail = f"The last trace began {lasting(quiet)} ago."
    if last >= rule.window_start(now):
        return Reading("ok", detail, quiet)

    def traces(since: float | None, until: float) -> int:
        options: dict[str, Any] = {"percentiles": False, **watch.labels}
        return total_of(store, since, until, **options)["spans"].count

    stretch = min(quiet, 7 * DAY)
    shifts: list[float] = [
        shift for shift in (DAY, 7 * DAY) if shift >= stretch and traces(None, last - shift)
    ]
    expected = min(traces(last - shift, last - shift + stretch) for shift in shifts or [stretch])
    if watch.firing or expected >= rule.min_count:
        usual = "" if watch.firing else f" {expected:,} usually come in that time."
        return Reading("firing", detail + usual, quiet, window_start=last)
    return Reading("ok", f"{detail} It is usually quiet at this time.", quiet)


def check_scoring(scoring: OnlineScoring, watch: Watch, running_since: float) -> Reading:
    if not scoring.options.share:
        return Reading("cannot_fire", "This server scores nothing: its --share is 0.")
    start, queue = watch.rule.window_start(watch.now), scoring.queue
    status = scoring.status(watch.now)
    last_scored = queue.last_scored()
    is_stuck = last_scored < start and (scoring.problem or queue.waiting(due_by=start))
    waiting = f"{status['waiting']:,} traces are waiting"
    if status["budget_spent"] and not scoring.problem:
        return Reading("ok", f"Today's scoring budget is spent, and {waiting}.", status["waiting"])
    if is_stuck and (running_since < start or watch.firing):
        cause = scoring.problem or "intake is taking all of this server's time, or the judge hangs"
        detail = f"Nothing was scored for {lasting(watch.now - start)}, and {waiting}: {cause}"
        return Reading("firing", detail, status["waiting"])
    return Reading("ok", f"{waiting}.", status["waiting"])


def _window(
    store: Store, watch: Watch, measure: Measure, options: dict[str, Any]
) -> tuple[float, Totals]:
    """Light traffic widens the window, up to a day, until it holds enough queries."""
    start = watch.rule.window_start(watch.now)
    wider = (watch.now - hours * HOUR for hours in (3, 6, 12, 24))
    for since in (start, *(moment for moment in wider if moment < start)):
        recent = total_of(store, since, watch.now + 1, **options)
        if measure.kind == "total" or recent[measure.source].count >= watch.rule.min_count:
            break
    return since, recent


def _baseline(
    store: Store, watch: Watch, measure: Measure, start: float, options: dict[str, Any]
) -> tuple[float | None, float]:
    against = BASELINE if watch.rule.against in (None, BEST) else str(watch.rule.against)
    end = start // FIVE_MINUTES * FIVE_MINUTES
    usual, first = Totals(), end
    for bucket, _, totals in read_rollups(
        store, end - parse_duration(against), end, coarsest=HOUR, **options
    ):
        usual.merge(totals)
        first = min(first, bucket)
    value = measure.read(usual)
    if value is not None and measure.kind == "total" and first < end:
        value *= (watch.now - start) / (end - first)
    return value, usual[measure.source].count


def _check_unpriced(watch: Watch, recent: Totals, start: float) -> Reading:
    unknown = UNKNOWN_PRICE.format(count=recent["unpriced"].count)
    if watch.rule.above is not None and MEASURES[watch.rule.measure].kind == "total":
        known = watch.verdict(recent["cost"].total, None, True, start)
        if known.status == "firing":  # the priced part alone is too much
            return known._replace(detail=f"{known.detail} {unknown}")
    return Reading("cannot_fire", unknown)


def _is_sure(
    measure: Measure, recent: Totals, value: float, baseline: float, usual_count: float
) -> bool:
    moments = recent[measure.source]
    if measure.kind == "rate":
        surprise = _surprise(moments.count, value, usual_count, baseline)
        return abs(value - baseline) >= MIN_RATE_RISE and surprise > SURPRISE
    if measure.kind == "percentile":
        slow = recent.count_above(measure.source, baseline) / moments.count
        surprise = _surprise(moments.count, slow, usual_count, 1 - measure.percent / 100)
        return abs(value - baseline) >= MIN_LATENCY_RISE and surprise > SURPRISE
    if measure.kind == "mean":  # one huge query is no trend
        return abs(value - baseline) > 3 * math.sqrt(moments.scatter) / moments.count
    return True


def _surprise(count: float, share: float, usual_count: float, usual: float) -> float:
    """The log-likelihood ratio of two different rates to a common one."""
    usual_count = min(usual_count, 1e6)
    common = (count * share + usual_count * usual) / (count + usual_count)

    def divergence(rate: float) -> float:
        sides = ((rate, common), (1 - rate, 1 - common))
        return sum(seen * math.log(seen / due) for seen, due in sides if seen > 0 and due > 0)

    return count * divergence(share) + usual_count * divergence(usual)
