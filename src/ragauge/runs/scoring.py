"""One path from samples to scores, for files, inline calls and production traces alike."""

import inspect
import numbers
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from typing import Any

import numpy as np
from msgspec.structs import replace

from ragauge.core.errors import ModelError, RagaugeError, describe_exception
from ragauge.core.findings import NOTHING, Findings, Inquiry, JudgeRecord
from ragauge.core.results import Result
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.judges.base import Judge
from ragauge.metrics.base import BatchMetric, Metric
from ragauge.runs.causes import diagnose
from ragauge.runs.concurrency import in_batches, map_in_order

BATCH_ROWS = 1000
ASYNC_METRIC_CONCURRENCY = 16

Judged = tuple[Result, Findings]


class Scorer:
    """Asks the judge once a row for all that the metrics need, and lets each one count.

    `settled` gives some metrics the same score on every row; `adjust` calibrates each score.
    """

    def __init__(
        self,
        metrics: Sequence[Metric],
        judge: Judge | None,
        settled: Mapping[str, Score] | None = None,
        adjust: Callable[[str, Score], Score] | None = None,
    ) -> None:
        self.metrics, self.judge = metrics, judge
        self._settled, self._adjust = dict(settled or {}), adjust
        open_metrics = [metric for metric in metrics if metric.name not in self._settled]
        self._by_batch = [metric for metric in open_metrics if isinstance(metric, BatchMetric)]
        self._by_row = [metric for metric in open_metrics if not isinstance(metric, BatchMetric)]
        if judge and any(metric.needs for metric in self._by_row):
            judge.check(_inquiry(self._by_row, lambda metric: metric.needs))

    async def score(self, sample: Sample) -> Result:
        return self._complete([await self._score_row(Result(sample, {}))])[0]

    async def score_all(self, rows: Iterable[Result]) -> AsyncGenerator[list[Result], None]:
        """Score rows that have no scores yet. Yields them in order, in small batches."""
        scored = map_in_order(self._score_row, rows, self._concurrency)
        async with aclosing(in_batches(scored, lambda: BATCH_ROWS)) as batches:
            async for batch in batches:
                yield self._complete(batch)

    async def judge_row(self, row: Result) -> Judged:
        """The first half of scoring. `count` is the second, and may run in another process."""
        return row, await self._find(row.sample, self._split(row)[1])

    async def count(self, rows: Iterable[Judged]) -> list[Result]:
        scored = map_in_order(lambda judged: self._score_row(*judged), rows, self._concurrency)
        return self._complete([result async for result in scored])

    @property
    def _concurrency(self) -> int:
        if self.judge and any(metric.needs for metric in self._by_row):
            return max(self.judge.concurrency, 2)
        waits = any(inspect.iscoroutinefunction(metric.score) for metric in self._by_row)
        return ASYNC_METRIC_CONCURRENCY if waits else 1

    def _split(self, row: Result) -> tuple[dict[str, Score], list[Metric]]:
        """The scores that the row alone decides, and the metrics that are left."""
        if row.target_call and row.target_call.error:
            failure = Score.failed(f"the target failed: {row.target_call.error}")
            return {metric.name: failure for metric in self.metrics}, []
        scores = {m.name: score for m in self._by_row if (score := m.settle(row.sample))}
        return scores, [metric for metric in self._by_row if metric.name not in scores]

    async def _score_row(self, row: Result, found: Findings | None = None) -> Result:
        sample, (scores, pending) = row.sample, self._split(row)
        if found is None:
            found = await self._find(sample, pending)
        for metric in pending:
            score = await _apply(metric, sample, found)
            scores[metric.name] = self._adjust(metric.name, score) if self._adjust else score
        judging = None if found.record == _NO_RECORD else found.record
        return Result(sample, {**self._settled, **scores}, None, row.target_call, judging)

    async def _find(self, sample: Sample, metrics: Sequence[Metric]) -> Findings:
        if self.judge is None:
            return _NO_FINDINGS
        if not (inquiry := _inquiry(metrics, lambda metric: metric.needs_for(sample))).needs:
            return _NO_FINDINGS
        try:
            return await self.judge.find(sample, inquiry)
        except RagaugeError:
            raise
        except MemoryError as error:
            raise ModelError("The judge ran out of memory.") from error
        except Exception as error:
            cause = f"the judge failed: {describe_exception(error)}"
            return Findings(failures={need.field: cause for need in inquiry.needs})

    def _complete(self, rows: list[Result]) -> list[Result]:
        samples = [row.sample for row in rows]
        columns = {metric.name: metric.score_all(samples) for metric in self._by_batch}
        complete = []
        for number, row in enumerate(rows):
            scores = {
                metric.name: row.scores.get(metric.name) or columns[metric.name][number]
                for metric in self.metrics
            }
            complete.append(replace(row, scores=scores, cause=diagnose(row.sample, scores)))
        return complete


_NO_FINDINGS, _NO_RECORD = Findings(), JudgeRecord()


def _inquiry(metrics: Sequence[Metric], needs_of: Callable[[Metric], Any]) -> Inquiry:
    needs = NOTHING
    for metric in metrics:
        if metric.needs:
            needs |= needs_of(metric)
    return Inquiry(needs, tuple(metric.rubric for metric in metrics if metric.rubric))


async def _apply(metric: Metric, sample: Sample, found: Findings) -> Score:
    if found.failures and (cause := _judge_failure(metric, sample, found)):
        return Score.failed(cause)
    try:
        value = metric.score(sample, found) if metric.needs else metric.score(sample)
        return _as_score(await value if inspect.isawaitable(value) else value, metric)
    except Exception as error:
        return Score.failed(describe_exception(error))


def _judge_failure(metric: Metric, sample: Sample, found: Findings) -> str | None:
    rated = metric.rubric and metric.rubric.name in found.ratings
    return None if rated else found.failure(metric.needs_for(sample))


def _as_score(value: object, metric: Metric) -> Score:
    if value is None:
        return Score.skipped("the metric returned None")
    if isinstance(value, numbers.Real | np.bool_):
        value = Score.of(float(value))
    if not isinstance(value, Score):
        return Score.failed(f"the metric returned {type(value).__name__}, not a number or a Score")
    low, high = metric.range
    if value.value is not None and not low <= value.value <= high:
        cure = "declare its range, as in @metric(range=(0, 100))"
        return Score.failed(f"{value.value:g} is outside {low:g} to {high:g}: {cure}")
    return value
