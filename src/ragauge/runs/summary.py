"""Adding up a run as its rows go by, without keeping them."""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from ragauge.core.findings import Usage
from ragauge.core.results import (
    CauseCount,
    MetricInfo,
    MetricSummary,
    Outcome,
    Result,
    TargetSummary,
)
from ragauge.metrics.base import BatchMetric
from ragauge.runs.causes import CAUSES
from ragauge.stats.intervals import Tally

WORST_ROWS = 10
EXAMPLES_PER_CAUSE = 3
PERCENTILES = (50, 95, 99)


class Summariser:
    """`capped` are the metrics to ask for their ceilings."""

    def __init__(self, metrics: Mapping[str, MetricInfo], capped: Sequence[BatchMetric]) -> None:
        self.rows = 0
        self._metrics, self._capped = metrics, capped
        groups: dict[Hashable, int] = {}
        self._tallies = {name: Tally(info.low, info.high, groups) for name, info in metrics.items()}
        self._unscored: Counter[tuple[str, str]] = Counter()
        self._ceilings: defaultdict[str, float] = defaultdict(float)
        self._causes: Counter[str] = Counter()
        self._examples: defaultdict[str, list[int]] = defaultdict(list)
        self._worst: list[tuple[float, int]] = []
        self._reviews: Counter[str] = Counter()
        self._escalated = self._target_errors = 0
        self._latencies = array("d")
        self._target_usage = Usage()

    def add(self, results: Sequence[Result]) -> None:
        for result in results:
            self._add_scores(result)
            self._add_circumstances(result)
            self.rows += 1
        for metric in self._capped:
            scored = [each.sample for each in results if each.value(metric.name) is not None]
            if ceilings := scored and metric.ceilings(scored):
                self._ceilings[metric.name] += sum(ceilings)

    def outcome(self) -> Outcome:
        in_order = sorted(self._causes, key=lambda key: (-self._causes[key], [*CAUSES].index(key)))
        ceilings = {name: sum_ / self._tallies[name].count for name, sum_ in self._ceilings.items()}
        return Outcome(
            rows=self.rows,
            metrics={name: self._summary(name) for name in self._metrics},
            causes=tuple(
                CauseCount(k, self._causes[k], tuple(self._examples[k])) for k in in_order
            ),
            worst=tuple(-position for _, position in sorted(self._worst, reverse=True)),
            ceilings={name: best for name, best in ceilings.items() if best < 1},
            reviewed=self._reviews["approved"] if self._reviews else None,
            escalated=self._escalated,
            target=self._target() if self._latencies else None,
        )

    def _add_scores(self, result: Result) -> None:
        shortfall = 0.0
        for name, score in result.scores.items():
            if score.value is None:
                self._unscored[name, score.status] += 1
                continue
            self._tallies[name].add(score.value, result.sample.group)
            info = self._metrics[name]
            best = info.high if info.higher_is_better else info.low
            if math.isfinite(span := info.high - info.low):
                shortfall += abs(best - score.value) / span / len(self._metrics)
        if shortfall:
            # A made-up claim is worse than any low score, and so is any row with a known fault.
            claims = result.scores.get("faithfulness") or result.scores.get("grounded")
            invents = claims is not None and claims.value is not None and claims.value < 1
            heapq.heappush(self._worst, (shortfall + invents + bool(result.cause), -self.rows))
            if len(self._worst) > WORST_ROWS:
                heapq.heappop(self._worst)

    def _add_circumstances(self, result: Result) -> None:
        if result.cause in CAUSES:
            self._causes[result.cause] += 1
            if self._causes[result.cause] <= EXAMPLES_PER_CAUSE:
                self._examples[result.cause].append(self.rows)
        if result.sample.review:
            self._reviews[result.sample.review] += 1
        if result.judging:
            self._escalated += result.judging.escalated
        if call := result.target_call:
            self._latencies.append(call.seconds)
            self._target_errors += call.error is not None
            self._target_usage += call.usage or Usage(cost=None)

    def _summary(self, name: str) -> MetricSummary:
        tally = self._tallies[name]
        counts = tally.count, self._unscored[name, "skipped"], self._unscored[name, "failed"]
        if not tally.count:
            return MetricSummary(None, None, None, *counts)
        return MetricSummary(tally.mean, *tally.interval(), *counts)

    def _target(self) -> TargetSummary:
        latency = {f"p{p}": float(np.percentile(self._latencies, p)) for p in PERCENTILES}
        cost = self._target_usage.cost
        return TargetSummary(len(self._latencies), self._target_errors, latency, cost)
