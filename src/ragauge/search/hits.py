"""What every index returns."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]
Item = TypeVar("Item", bound=Hashable)

FUSION_OFFSET = 60


class Hit(NamedTuple):
    """`position` counts the texts in the order in which the index was given them."""

    position: int
    score: float


def best_hits(scores: Scores, k: int) -> list[Hit]:
    """The `k` highest scores. Of equal ones the earlier comes first, so results repeat."""
    if k <= 0 or not len(scores):
        return []
    lowest = np.partition(scores, -min(k, len(scores)))[-min(k, len(scores))]
    contenders = np.flatnonzero(scores >= lowest)
    ranked = contenders[np.argsort(-scores[contenders], kind="stable")][:k]
    return [Hit(int(position), float(scores[position])) for position in ranked]


def fuse(*rankings: Sequence[Item]) -> list[Item]:
    """Reciprocal rank fusion, which needs no common scale. Ties go to the first ranking."""
    scores: defaultdict[Item, float] = defaultdict(float)
    for ranking in rankings:
        for rank, item in enumerate(ranking, 1):
            scores[item] += 1 / (FUSION_OFFSET + rank)
    return sorted(scores, key=scores.__getitem__, reverse=True)
