"""Rank metrics: `precision@k`, `recall@k`, `hit_rate@k`, `mrr`, `ndcg@k` and `map`."""

import math
import operator
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ragauge.core.errors import InputError, describe_exception
from ragauge.core.metric_names import RANK_NAME
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.datasets.matching import gold_by_rank, retrieved_names
from ragauge.metrics.base import BatchMetric
from ragauge.metrics.rank_measures import MEASURES, Floats, Rankings

LARGEST_CUTOFF = 1_000_000

NOTHING_TO_FIND = Score.skipped("the question is not answerable, so there was nothing to find")
NO_GOLD = Score.skipped("the row has no relevant_ids or reference_contexts")
NO_RETRIEVAL = Score.skipped("the row has no contexts or retrieved_ids")
NO_IDS = Score.failed("the gold is relevant_ids, but the retrieved chunks have no id or source")
NO_TEXT = Score.failed("the gold is reference_contexts, but the retrieved chunks have no text")


def rank_metric(name: str) -> "RankMetric | None":
    """The rank metric of this name, if it is one's."""
    if not (match := RANK_NAME.fullmatch(name)):
        return None
    measure, digits = match.groups()
    if digits is None and measure in ("mrr", "map", "ndcg"):
        return RankMetric(measure)
    if not 1 <= float(digits or 0) <= LARGEST_CUTOFF:
        raise InputError(
            f'"{name}" needs a cutoff from 1 to {LARGEST_CUTOFF:,}, as in {measure}@5.'
        )
    return RankMetric(measure, int(digits))


class RankMetric(BatchMetric):
    reads = ("retrieved_ids|contexts", "relevant_ids|reference_contexts")
    version = "1"

    def __init__(self, measure: str, cutoff: int | None = None) -> None:
        self.measure, self.cutoff = measure, cutoff or math.inf
        self.name = f"{measure}@{cutoff}" if cutoff else measure
        self.binary = measure == "hit_rate"
        self.__doc__ = MEASURES[measure].__doc__

    def values(self, rankings: Rankings) -> Floats:
        return MEASURES[self.measure](rankings, self.cutoff)

    def score(self, sample: Sample, *found: Any) -> Score:
        return self.score_all([sample])[0]

    def score_all(self, samples: Sequence[Sample]) -> list[Score]:
        batch = _batch_of(samples)
        values = self.values(batch.rankings).tolist()
        scores = {value: Score.of(value) for value in set(values)}
        return [settled or scores[v] for settled, v in zip(batch.settled, values, strict=True)]

    def ceilings(self, samples: Sequence[Sample]) -> list[float] | None:
        """One gold id caps `precision@3` at a third. A source sets no cap.

        A gold passage is taken to lie in one chunk, unless more were retrieved that hold it.
        """
        if self.measure not in ("precision", "recall"):
            return None
        batch = _batch_of(samples)
        wanted = batch.rankings.wanted
        whole = self.cutoff if self.measure == "precision" else np.maximum(wanted, 1)
        capped = np.array(batch.by_id)
        if self.measure == "precision":
            capped |= [not sample.relevant_ids for sample in samples]
        cap = np.maximum(np.minimum(wanted, self.cutoff) / whole, self.values(batch.rankings))
        best: list[float] = np.where(capped, cap, 1.0).tolist()
        return best


class _Batch(NamedTuple):
    samples: tuple[Sample, ...]
    settled: list[Score | None]
    by_id: list[bool]
    rankings: Rankings


_latest = threading.local()


def _batch_of(samples: Sequence[Sample]) -> _Batch:
    """The samples' rankings. Every rank metric of a run asks for the same ones in turn."""
    batch: _Batch | None = getattr(_latest, "batch", None)
    same_length = batch is not None and len(batch.samples) == len(samples)
    if batch is None or not same_length or not all(map(operator.is_, batch.samples, samples)):
        builder = _Builder()
        settled = [builder.add(sample) for sample in samples]
        batch = _latest.batch = _Batch(tuple(samples), settled, builder.by_id, builder.rankings())
    return batch


class _Builder:
    def __init__(self) -> None:
        self.by_id: list[bool] = []
        self._wanted: list[int] = []
        self._hits: list[tuple[int, int, int, float]] = []
        self._gold: list[tuple[int, float]] = []

    def add(self, sample: Sample) -> Score | None:
        """Record the sample as the next query. Give its score, where the measures have no say."""
        self._wanted.append(0)
        self.by_id.append(False)
        has_passages = any(map(str.strip, sample.reference_contexts or ()))
        if sample.answerable is False:
            return NOTHING_TO_FIND
        if not (sample.relevant_ids or has_passages):
            return NO_GOLD
        if sample.contexts is None and sample.retrieved_ids is None:
            return NO_RETRIEVAL
        if sample.relevant_ids and (sample.retrieved_ids or retrieved_names(sample)):
            self._add_ids(sample, sample.relevant_ids)
        elif has_passages and sample.has_context:
            return self._add_passages(sample)
        elif sample.has_context:
            return NO_IDS
        elif retrieved_names(sample):
            return NO_TEXT
        elif sample.relevant_ids:
            self._add_ids(sample, sample.relevant_ids)
        return None

    def rankings(self) -> Rankings:
        query, rank, finds, gain = np.array(self._hits, np.float64).reshape(-1, 4).T
        gold_query, gold_gain = np.array(self._gold, np.float64).reshape(-1, 2).T
        return Rankings(
            wanted=np.array(self._wanted, np.float64),
            hit_query=query.astype(np.int64),
            hit_rank=rank.astype(np.int64),
            hit_relevant=np.ones(len(rank), bool),
            hit_finds=finds,
            hit_gain=gain,
            gold_query=gold_query.astype(np.int64),
            gold_gain=gold_gain,
        )

    def _add_ids(self, sample: Sample, grades: Mapping[str, float]) -> None:
        query, found = len(self._wanted) - 1, set()
        self._want([grade for grade in grades.values() if grade > 0])
        for rank, name in gold_by_rank(sample):
            if grades[name] > 0:
                is_new = name not in found
                self._hits.append((query, rank, is_new, grades[name] * is_new))
                found.add(name)
        self.by_id[-1] = not any(chunk.source for chunk in sample.contexts or ()) or any(
            chunk.id in grades for chunk in sample.contexts or ()
        )

    def _add_passages(self, sample: Sample) -> Score | None:
        from ragauge.metrics.rank_passages import gold_passages, passages_by_rank

        try:
            held = list(passages_by_rank(sample))
        except (ValueError, TypeError, LookupError) as error:
            return Score.failed(f"equivalent_contexts cannot be read: {describe_exception(error)}")
        query, missing = len(self._wanted) - 1, set(range(len(gold_passages(sample))))
        wanted, gains = len(missing), []
        for rank, passages in held:
            finds = len(passages & missing)
            missing -= passages
            self._hits.append((query, rank, finds, finds))
            gains += [finds] if finds else []
        # Passages that share a chunk share a rank, in the best order too.
        self._want(gains + [1] * len(missing))
        self._wanted[-1] = wanted
        return None

    def _want(self, gains: Iterable[float]) -> None:
        query = len(self._wanted) - 1
        gold = [(query, gain) for gain in gains]
        self._gold += gold
        self._wanted[-1] = len(gold)
