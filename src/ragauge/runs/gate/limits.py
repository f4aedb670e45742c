"""Testing a run against a requirement."""

import math

import numpy as np

from ragauge.core.results import Check
from ragauge.runs.gate.requirements import Requirement
from ragauge.runs.table import Table
from ragauge.stats.intervals import Estimate, Floats, estimate, percentile_interval

MOST_DECLINED = 0.2
FOREVER = 1e100  # stands for a latency with no end, where arithmetic on infinity would give NaN


def check_metric(
    table: Table, wanted: Requirement, confidence: bool, corrected: Estimate | None = None
) -> Check:
    """`corrected` stands in for the mean of the scored rows."""
    column = table.columns[wanted.subject]
    scored, failed = int(column.scored.sum()), int(column.failed.sum())
    if not scored:
        counts = f"{failed:,} failed and {len(table) - failed:,} were skipped"
        return undecided(wanted, f"no row was scored: {counts}")
    if cause := too_many_declined(table, wanted.subject):
        return undecided(wanted, cause)
    low, high = column.info.low, column.info.high

    def of(values: Floats) -> Estimate:
        kept = ~np.isnan(values)
        return estimate(values[kept], table.groups_at(kept), low, high)

    def if_failed_were(value: float) -> Estimate:
        if not math.isfinite(value):
            return Estimate(value, value, value)
        if corrected:
            return Estimate(*((scored * x + failed * value) / (scored + failed) for x in corrected))
        return of(column.filled(value))

    noun = "the mean corrected by labels" if corrected else "the mean"
    found = corrected or of(column.values)
    return _weigh(
        wanted, confidence, noun, found, failed, if_failed_were(low), if_failed_were(high)
    )


def check_latency(table: Table, wanted: Requirement, confidence: bool) -> Check:
    called = ~np.isnan(table.latencies)
    seconds, failed = table.latencies[called], table.target_failed[called]
    if failed.all():
        return undecided(wanted, "the target answered no row, so it has no latency")

    def of(values: Floats) -> Estimate:
        if wanted.percent is None:
            return estimate(values, None, 0, math.inf)
        point = float(np.percentile(values, wanted.percent))
        return Estimate(point, *percentile_interval(values, wanted.percent))

    found = of(seconds)
    if confidence and not math.isfinite(found.low if wanted.is_floor else found.high):
        return undecided(wanted, f"{len(seconds):,} rows are too few to bound this percentile")
    noun = "the mean" if wanted.percent is None else f"p{wanted.percent:g}"
    # An answer to a call that failed would have taken at least as long as the failure did.
    slowest = of(np.where(failed, FOREVER, seconds))
    return _weigh(
        wanted, confidence, f"{noun} in seconds", found, int(failed.sum()), found, slowest
    )


def check_cost(table: Table, wanted: Requirement) -> Check:
    target = table.run.outcome.target
    if target is None or target.cost is None:
        cause = "every call must report its cost, or its tokens and a model with a known price"
        return undecided(wanted, f"the target's cost is unknown: {cause}")
    per_row = wanted.kind == "cost_per_row"
    cost = target.cost / target.calls if per_row else target.cost
    noun = f"the cost in dollars {'a row' if per_row else 'of all rows'}"
    return _weigh(wanted, False, noun, found := Estimate(cost, cost, cost), 0, found, found)


def check_reviewed(table: Table, wanted: Requirement) -> Check:
    approved, rows = table.run.outcome.reviewed or 0, len(table)
    share = approved / max(rows, 1)
    return Check(
        str(wanted),
        "pass" if wanted.holds(share) else "fail",
        f"{approved:,} of {rows:,} rows are approved by a reviewer",
        {"value": share, "limit": wanted.limit},
    )


def too_many_declined(table: Table, metric: str) -> str | None:
    declined = int((table.columns[metric].declined & table.answerable).sum())
    answerable = int(table.answerable.sum())
    if declined <= MOST_DECLINED * answerable:
        return None
    return (
        f"the system declined, or asserted nothing, on {declined:,} of {answerable:,} answerable "
        "rows. With more than a fifth skipped, the rest say too little"
    )


def undecided(name: object, detail: str) -> Check:
    return Check(str(name), "undecided", detail)


def _weigh(
    wanted: Requirement,
    confidence: bool,
    noun: str,
    found: Estimate,
    failed: int,
    at_least: Estimate,
    at_most: Estimate,
) -> Check:
    """`at_least` and `at_most` are what the `failed` rows could have made of `found`."""

    def tested(figures: Estimate) -> float:
        return (figures.low if wanted.is_floor else figures.high) if confidence else figures.mean

    value = tested(found)
    holds = {wanted.holds(tested(each)) for each in ((at_least, at_most) if failed else (found,))}
    shown = _beside(value, wanted.limit)
    detail = f"{noun} is {shown}"
    if confidence:
        side = "lower" if wanted.is_floor else "upper"
        detail = f"{noun} is {found.mean:.3f}, and its {side} 95% bound is {shown}"
    if failed:
        rows = f"{failed:,} failed row{'s' * (failed > 1)}"
        detail += f"; {rows} could{' not' * (len(holds) == 1)} turn the verdict"
    figures = {"value": value, "limit": wanted.limit, "failed": failed}
    bounds = {"low": found.low, "high": found.high} if found.low < found.high else {}
    return Check(
        str(wanted),
        "undecided" if len(holds) > 1 else "pass" if holds == {True} else "fail",
        detail,
        {key: x if math.isfinite(x) else None for key, x in {**figures, **bounds}.items()},
    )


def _beside(value: float, limit: float) -> str:
    """Enough decimals that a value which misses the limit does not seem to equal it."""
    places = next((n for n in range(3, 9) if round(value, n) != round(limit, n)), 3)
    return f"{value:.{places}f}"
