"""How often the default quality alerts cry wolf, and how soon they catch a real fall.

    python benchmarks/alert_simulation.py [--quarters 30] [--falls 200] [--traffic 200 0.02]

The server's own rules are checked each hour, on made-up scores. An answer has four claims, and
answers differ in how well they are supported, so that one score has a standard deviation near
0.25. On top of that, each day has its own level, which it passes on in part to the next.
"""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ragauge.monitor.alerts.quality import BEST_OF_DAYS, check_days
from ragauge.monitor.alerts.readings import Watch
from ragauge.monitor.alerts.rules import AlertSettings, default_rules
from ragauge.store.alerts import AlertState
from ragauge.store.rollups import DAY, HOUR
from ragauge.store.totals import Moments

LEVELS = {"faithfulness": 0.85, "ndcg@5": 0.75}
CLAIMS = 4
CARRIED_OVER = 0.3
QUARTER = 91
WEEKS_OF_DECLINE = 16
TRAFFIC = ((200, 0.01), (200, 0.02), (200, 0.03), (5000, 0.02))


class Traffic(NamedTuple):
    """`swing` is the standard deviation of a day's own level."""

    traces_a_day: float
    swing: float


class Scores:
    """Running sums by the hour, so that any stretch of time is a subtraction."""

    def __init__(self, traffic: Traffic, levels: np.ndarray, random: np.random.Generator) -> None:
        swings = np.zeros(len(levels) // 24)
        for day, shock in enumerate(random.normal(0, traffic.swing, len(swings))):
            swings[day] = CARRIED_OVER * swings[day - 1] + shock * (1 - CARRIED_OVER**2) ** 0.5
        counts = random.poisson(traffic.traces_a_day / 24, len(levels))
        means = np.repeat(np.clip(levels + np.repeat(swings, 24), 0.01, 0.99), counts)
        scores = random.binomial(CLAIMS, random.beta(2 * means, 2 * (1 - means))) / CLAIMS
        ends = np.cumsum([0, *counts])
        totals, squares = (np.append(0, np.cumsum(scores**power))[ends] for power in (1, 2))
        self._sums = list(zip(ends.tolist(), totals.tolist(), squares.tolist(), strict=True))
        self._whole = [self._between(day * 24, day * 24 + 24) for day in range(len(swings))]

    def days(self, since: float, until: float) -> dict[int, Moments]:
        first, last = max(int(since // HOUR), 0), int(until // HOUR)
        found = {day: self._whole[day] for day in range(-(-first // 24), last // 24)}
        if first % 24:
            found[first // 24] = self._between(first, first // 24 * 24 + 24)
        if last % 24:
            found[last // 24] = self._between(last // 24 * 24, last)
        return {day: moments for day, moments in found.items() if moments.count}

    def _between(self, first: int, last: int) -> Moments:
        return Moments(*(b - a for a, b in zip(self._sums[first], self._sums[last], strict=True)))


def alerts(measure: str, scores: Scores, first_hour: int, last_hour: int) -> Iterator[int]:
    """The hour at which each alert begins. Two rules that fire together are two alerts."""
    rules = [rule for rule in default_rules(AlertSettings()) if rule.measure == measure]
    firing: dict[str, AlertState] = {}
    for hour in range(first_hour, last_hour + 1):
        for rule in rules:
            was = firing.pop(rule.name, None)
            reading = check_days(scores.days, Watch(rule, "", hour * HOUR, None, was))
            if reading.status == "firing":
                firing[rule.name] = AlertState(
                    rule=rule.name,
                    project="",
                    status="firing",
                    detail="",
                    baseline=reading.baseline,
                )
                if was is None:
                    yield hour


def false_alerts(traffic: Traffic, random: np.random.Generator) -> int:
    """In one steady quarter, after the half year of history that the rules look back on."""
    start, end = BEST_OF_DAYS * 24, (BEST_OF_DAYS + QUARTER) * 24
    return sum(
        len([*alerts(measure, Scores(traffic, np.full(end, level), random), start, end)])
        for measure, level in LEVELS.items()
    )


def days_to_catch(traffic: Traffic, shares: np.ndarray, random: np.random.Generator) -> float:
    """Faithfulness is steady for eight weeks, and then goes by `shares` of that, hour by hour."""
    start = 56 * 24 + int(random.integers(24))
    levels = np.concatenate([np.ones(start), shares, np.full(-(start + len(shares)) % 24, 1)])
    scores = Scores(traffic, levels * LEVELS["faithfulness"], random)
    caught = next(alerts("faithfulness", scores, start, start + len(shares)), np.inf)
    return (caught - start) * HOUR / DAY


def sudden_fall(traffic: Traffic, random: np.random.Generator) -> float:
    return days_to_catch(traffic, np.full(3 * 24, 0.9), random)


def slow_decline(traffic: Traffic, random: np.random.Generator) -> float:
    weeks = np.arange(WEEKS_OF_DECLINE * 7 * 24) / (7 * 24)
    return days_to_catch(traffic, 0.99**weeks, random)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quarters", type=int, default=30)
    parser.add_argument("--falls", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--traffic", nargs=2, type=float, action="append", metavar=("N", "SWING"))
    given = parser.parse_args()
    print(
        "| Traces a day | Daily swing | False alerts a quarter | 10% fall: caught in 3 days "
        f"| Median days | 1% a week: caught in {WEEKS_OF_DECLINE} weeks | Median weeks |\n"
        + "|---" * 7
        + "|"
    )
    for traffic in map(Traffic._make, given.traffic or TRAFFIC):
        random = np.random.default_rng(given.seed)
        false = np.mean([false_alerts(traffic, random) for _ in range(given.quarters)])
        sudden = np.array([sudden_fall(traffic, random) for _ in range(given.falls)])
        slow = np.array([slow_decline(traffic, random) for _ in range(given.quarters)])
        print(
            f"| {traffic.traces_a_day:,.0f} | {traffic.swing:g} | {false:.2f} "
            f"| {np.isfinite(sudden).mean():.1%} | {np.median(sudden):.1f} "
            f"| {np.isfinite(slow).mean():.0%} | {np.median(slow) / 7:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
