"""Sums over many traces. They can be added and taken away, so no chart ever reads a trace."""

import math
from typing import NamedTuple

from msgspec import Struct

from ragauge.store.trace_records import TraceSummary

BIN_RATIO = 1.02  # a percentile is within 1% of the true one
SHORTEST = 1e-6
SCORE, SKIPPED, FAILED = "score:", "skipped:", "failed:"


class Segment(NamedTuple):
    project: str
    model: str
    version: str


class Moments(Struct, array_like=True, gc=False):
    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def scatter(self) -> float:
        """The sum of squared distances from the mean."""
        return max(self.squares - self.total**2 / self.count, 0.0) if self.count else 0.0


class Totals(Struct, omit_defaults=True):
    """Moments of each quantity, and for latencies also a histogram with logarithmic bins."""

    sums: dict[str, Moments] = {}
    bins: dict[str, dict[int, int]] = {}

    def __getitem__(self, name: str) -> Moments:
        return self.sums.get(name) or Moments()

    def observe(self, name: str, value: float | None, times: int = 1) -> None:
        """Count a value. A negative `times` takes it back."""
        if value is not None and times:
            if (moments := self.sums.get(name)) is None:
                moments = self.sums[name] = Moments()
            moments.count += times
            moments.total += times * value
            moments.squares += times * value * value

    def count_trace(self, trace: TraceSummary, sign: int) -> None:
        observe = self.observe
        observe("spans", trace.spans, sign)
        # Until its root comes a trace's figures are partial, and its model may yet change.
        if not (trace.complete and trace.is_query):
            return
        self._observe_time("latency", trace.seconds, sign)
        self._observe_time("retrieval_latency", trace.retrieval_seconds, sign)
        self._observe_time("generation_latency", trace.generation_seconds, sign)
        observe("tokens", trace.tokens, sign)
        observe("input_tokens", trace.input_tokens, sign)
        observe("cost", trace.cost, sign)
        observe("unpriced", 1, sign * trace.unpriced)
        observe("error", trace.error, sign)
        observe("timeout", trace.timeout, sign)
        observe("empty_retrieval", trace.empty_retrieval, sign)
        observe("refusal", trace.refusal, sign)
        observe("tool_failure", 1, sign * trace.tool_failures)
        observe("tool_failure", 0, sign * (trace.tool_calls - trace.tool_failures))
        observe("thumbs_up", trace.thumbs and trace.thumbs == "up", sign)
        observe("task_success", trace.success, sign)
        scores = trace.scores
        for name, value in scores.items():
            observe(SCORE + name, value, sign)
        for prefix, names in ((SKIPPED, trace.skipped), (FAILED, trace.failed)):
            for name in names:
                observe(prefix + name, 1, sign * (name not in scores))

    def merge(self, other: "Totals") -> None:
        for name, theirs in other.sums.items():
            if (mine := self.sums.get(name)) is None:
                mine = self.sums[name] = Moments()
            mine.count += theirs.count
            mine.total += theirs.total
            mine.squares += theirs.squares
            if not mine.count and abs(mine.total) < 1e-9:
                del self.sums[name]
        for name, histogram in other.bins.items():
            own = self.bins.setdefault(name, {})
            for index, count in histogram.items():
                own[index] = own.get(index, 0) + count

    def percentile(self, name: str, percent: float) -> float | None:
        histogram = self.bins.get(name, {})
        wanted = math.ceil(sum(histogram.values()) * percent / 100)
        for index in sorted(histogram):
            if histogram[index] and (wanted := wanted - histogram[index]) <= 0:
                return float(BIN_RATIO**index)
        return None

    def count_above(self, name: str, seconds: float) -> int:
        limit = _bin(seconds)
        return sum(count for index, count in self.bins.get(name, {}).items() if index > limit)

    def _observe_time(self, name: str, seconds: float | None, sign: int) -> None:
        if seconds is not None:
            self.observe(name, seconds, sign)
            histogram, index = self.bins.setdefault(name, {}), _bin(seconds)
            histogram[index] = histogram.get(index, 0) + sign


def _bin(seconds: float) -> int:
    return round(math.log(max(seconds, SHORTEST), BIN_RATIO))
