"""The chance that a claim holds, from its inspection and what the encoder makes of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ragauge.judges.local.heads import Features, load_heads
from ragauge.judges.local.kit import Kit
from ragauge.judges.local.support.inspection import Inspection
from ragauge.models.runtime.arrays import Reading

RULED_OUT, COPIED = 0.02, 0.995
_MOST_LOG_ODDS = 7.0


class Belief(NamedTuple):
    supported: float
    contradicted: bool = False
    """If it is not supported: whether the evidence says otherwise, and is not merely silent."""


def weigh(inspections: Sequence[Inspection], kit: Kit) -> list[Belief]:
    ruled = [by_rule(inspection) for inspection in inspections]
    doubtful = [each for each, belief in zip(inspections, ruled, strict=True) if belief is None]
    readings = kit.entailment.read([(each.premise, each.claim.text) for each in doubtful])
    weighed = (_believe(*pair, kit) for pair in zip(doubtful, readings, strict=True))
    return [belief or next(weighed) for belief in ruled]


def by_rule(inspection: Inspection) -> Belief | None:
    if not inspection.premise and not inspection.rulings:
        return Belief(0.0)
    if inspection.claim.text.rstrip(".").casefold() == inspection.core.rstrip(".").casefold():
        return Belief(COPIED)
    return Belief(RULED_OUT) if inspection.objection else None


def chance_of_all(chances: Sequence[float]) -> float:
    return round(math.prod(chances), 4)


def features_of(inspection: Inspection, reading: Reading) -> Features:
    entail, neutral, contradict = reading.logits - np.logaddexp.reduce(reading.logits)
    odds = float(entail - np.logaddexp(neutral, contradict))
    return {
        **inspection.features,
        "entailed": math.exp(entail),
        "entailed_log_odds": max(min(odds, _MOST_LOG_ODDS), -_MOST_LOG_ODDS),
        "contradicted": math.exp(contradict),
    }


def _believe(inspection: Inspection, reading: Reading, kit: Kit) -> Belief:
    features = features_of(inspection, reading)
    chance = load_heads()[kit.name]["support"].probability(features)
    return Belief(chance, features["contradicted"] > 0.5 and features["best_line"] > 0.3)
