"""The rank measures, as trec_eval defines them, over many queries at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Rankings:
    """Where the gold turned up. The `hit_` arrays are in order of query, and then of rank.

    A hit `finds` some of its query's `wanted` pieces of gold: one, as a rule, but a chunk may
    hold two gold passages, or come from a gold source that an earlier chunk has found.
    """

    wanted: Floats
    hit_query: Ints
    hit_rank: Ints
    hit_relevant: NDArray[np.bool_]
    hit_finds: Floats
    hit_gain: Floats
    gold_query: Ints
    gold_gain: Floats

    def total(self, values: Floats | NDArray[np.bool_], cutoff: float) -> Floats:
        """For each query, the sum of its hits' values down to the cutoff."""
        weights = values * (self.hit_rank <= cutoff)
        return np.bincount(self.hit_query, weights, len(self.wanted)).astype(np.float64)


def precision(rankings: Rankings, cutoff: float) -> Floats:
    """Share of the first k results that are relevant. Fewer than k results still divide by k."""
    return rankings.total(rankings.hit_relevant, cutoff) / cutoff


def recall(rankings: Rankings, cutoff: float) -> Floats:
    """Share of the gold that is in the first k results."""
    return _ratio(rankings.total(rankings.hit_finds, cutoff), rankings.wanted)


def hit_rate(rankings: Rankings, cutoff: float) -> Floats:
    """Whether any of the first k results is relevant."""
    return np.minimum(rankings.total(rankings.hit_relevant, cutoff), 1.0)


def mrr(rankings: Rankings, cutoff: float) -> Floats:
    """One over the rank of the first relevant result."""
    first = rankings.hit_relevant & (_so_far(rankings.hit_query, rankings.hit_relevant) == 1)
    return rankings.total(first / rankings.hit_rank, cutoff)


def average_precision(rankings: Rankings, cutoff: float) -> Floats:
    """Mean, over all the gold, of the precision at the rank where it is found, or 0."""
    precisions = _so_far(rankings.hit_query, rankings.hit_relevant) / rankings.hit_rank
    return _ratio(rankings.total(precisions * rankings.hit_finds, cutoff), rankings.wanted)


def ndcg(rankings: Rankings, cutoff: float) -> Floats:
    """The grades, discounted by log2(rank + 1), as a share of the best order's."""
    gained = rankings.total(rankings.hit_gain / np.log2(rankings.hit_rank + 1), cutoff)
    best_first = np.lexsort((-rankings.gold_gain, rankings.gold_query))
    queries = rankings.gold_query[best_first]
    ranks = _so_far(queries, np.ones(len(queries), bool))
    ideal = rankings.gold_gain[best_first] / np.log2(ranks + 1) * (ranks <= cutoff)
    return _ratio(gained, np.bincount(queries, ideal, len(gained)).astype(np.float64))


MEASURES: dict[str, Callable[[Rankings, float], Floats]] = {
    "precision": precision,
    "recall": recall,
    "hit_rate": hit_rate,
    "mrr": mrr,
    "map": average_precision,
    "ndcg": ndcg,
}


def _so_far(queries: Ints, flags: NDArray[np.bool_]) -> Ints:
    """The running count of flags, which starts again with each query."""
    running = np.cumsum(flags)
    starts = np.diff(queries, prepend=-1) != 0
    return running - np.maximum.accumulate(np.where(starts, running - flags, 0))


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    ratios = np.divide(parts, wholes, out=np.zeros_like(parts), where=wholes > 0)
    return np.minimum(ratios, 1.0)  # rounding can pass it
