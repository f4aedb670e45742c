"""Small fitted functions from named features to a probability. `training/` makes them."""

import math
import operator
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

HEADS_FILE = Path(__file__).with_name("heads.json")

Features = dict[str, float]


class Head(Struct, frozen=True, omit_defaults=True):
    """A logistic regression. `probe` has a weight for each of an encoder's states."""

    bias: float
    weights: dict[str, float]
    probe: tuple[float, ...] = ()

    def probability(self, features: Mapping[str, float], states: Iterable[float] = ()) -> float:
        logit = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        logit += math.fsum(map(operator.mul, self.probe, map(float, states)))
        return round(0.5 + math.tanh(logit / 2) / 2, 4)


@cache
def load_heads() -> dict[str, dict[str, Head]]:
    """By set of models, and then by the question that each answers."""
    return msgspec.json.decode(HEADS_FILE.read_bytes(), type=dict[str, dict[str, Head]])
