"""What every index returns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]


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
