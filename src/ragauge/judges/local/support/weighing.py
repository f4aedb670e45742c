"""The chance that a claim holds, from its inspection and what the encoder makes of it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ragauge.judges.local.heads import Features
from ragauge.judges.local.kit import Kit
from ragauge.judges.local.support.inspection import Inspection
from ragauge.models.entailment import CONTRADICT, DEFAULT_MODEL, ENTAIL
from ragauge.models.runtime.arrays import Floats, Reading

RULED_OUT, COPIED = 0.02, 0.995
PASS_MARK = 0.6
"""The chance that a pass takes. It had the best mean F1 across the training sets."""
_WITH_A_MISSING_FIGURE = 0.2
"""At most. Of such claims in RAGTruth's training rows, people marked five in six."""
_CONVINCED = 0.8
_MOST_LOG_ODDS, _CLEAR_LOG_ODDS = 7.0, 3.0
_USUAL_LENGTH = 2.0
_SHARED_DOUBT = 1.5
"""1 would take an answer's claims to be independent. In fact faults come together."""


class Belief(NamedTuple):
    supported: float
    contradicted: bool = False
    """If it is not supported: whether the evidence says otherwise, and is not merely silent."""


class Signals(NamedTuple):
    """What a head reads. `states` are the encoder's view of the pair, and of the claim in it."""

    features: Features
    states: Floats


def weigh(inspections: Sequence[Inspection], kit: Kit) -> list[Belief]:
    ruled = [by_rule(inspection) for inspection in inspections]
    doubtful = [each for each, belief in zip(inspections, ruled, strict=True) if belief is None]
    weighed = (_believe(signals, kit) for signals in read_signals(doubtful, kit))
    return [belief or next(weighed) for belief in ruled]


def by_rule(inspection: Inspection) -> Belief | None:
    if not inspection.premise and not inspection.rulings:
        return Belief(0.0)
    if inspection.claim.text.rstrip(".").casefold() == inspection.core.rstrip(".").casefold():
        return Belief(COPIED)
    return Belief(RULED_OUT) if inspection.objection else None


def chance_of_all(chances: Sequence[float]) -> float:
    if not all(chances):
        return 0.0
    doubt = sum(abs(math.log(chance)) ** _SHARED_DOUBT for chance in chances)
    return round(math.exp(-(doubt ** (1 / _SHARED_DOUBT))), 4)


def to_give_up(chances: Sequence[float]) -> set[int]:
    """If the whole falls short: its weakest claims, until the rest would pass together."""
    if chance_of_all(chances) >= PASS_MARK:
        return set()
    strongest_first = sorted(range(len(chances)), key=lambda position: -chances[position])
    all_hold = np.cumprod([chances[position] for position in strongest_first])
    return set(strongest_first[int((all_hold >= PASS_MARK).sum()) :])


def read_signals(inspections: Sequence[Inspection], kit: Kit) -> list[Signals]:
    """Other sentences distract the encoder, so it reads them only if the core leaves it unsure."""
    first = kit.entailment.read([(each.core, each.claim.text) for each in inspections])
    unsure = {
        position: (each.premise, each.claim.text)
        for position, each in enumerate(inspections)
        if each.premise != each.core and _chance(first[position], ENTAIL) < _CONVINCED
    }
    second = dict(zip(unsure, kit.entailment.read(list(unsure.values())), strict=True))
    return [
        _signals(each.features, first[position], second.get(position, first[position]))
        for position, each in enumerate(inspections)
    ]


def _signals(measured: Features, *readings: Reading) -> Signals:
    worse, better = sorted(readings, key=_log_odds)
    odds, contradicted = _log_odds(better), _chance(better, CONTRADICT)
    features = {
        **measured,
        "entailed": odds,
        "entailed_either_way": _log_odds(worse),
        "clearly_entailed": max(odds - _CLEAR_LOG_ODDS, 0),
        "clearly_not_entailed": max(-odds - _CLEAR_LOG_ODDS, 0),
        "entailed_if_long": odds * (measured["length"] - _USUAL_LENGTH),
        "entailed_if_copied": odds * measured["pairs_found"],
        "absent_from_all": measured["share_read"] * (1 - _chance(better, ENTAIL)),
        "contradicted": contradicted,
        "contradicted_by_its_line": contradicted * measured["best_line"],
    }
    states = better.states
    has_both = states.ndim == 2 and len(states) > 1
    return Signals(features, np.append(states[0], states[1:].mean(axis=0)) if has_both else states)


def _chance(reading: Reading, label: int) -> float:
    return math.exp(reading.logits[label] - np.logaddexp.reduce(reading.logits))


def _log_odds(reading: Reading) -> float:
    entail, *others = reading.logits
    return float(np.clip(entail - np.logaddexp(*others), -_MOST_LOG_ODDS, _MOST_LOG_ODDS))


def _believe(signals: Signals, kit: Kit) -> Belief:
    features, states = signals
    # A probe knows the states of one model only.
    is_probed = kit.entailment.name == DEFAULT_MODEL and states.size > 0
    chance = kit.probability("support, probed" if is_probed else "support", features, states)
    if features["figures_missing"]:
        chance = min(chance, _WITH_A_MISSING_FIGURE)
    is_denied = features["contradicted"] > 0.5 and features["best_line"] > 0.3
    return Belief(chance, is_denied or bool(features["figures_at_odds"]))
