"""How well two raters' yes and no agree, and the threshold that makes them agree best."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from ragauge.stats.intervals import Flags, Floats, Ints

FOLDS = 5


class Confusion(Struct, frozen=True):
    """A "positive" is a yes from the judge, and it is true if people said yes too."""

    true_positive: int
    false_positive: int
    false_negative: int
    true_negative: int

    @classmethod
    def of(cls, judge: Flags, people: Flags) -> "Confusion":
        cells = (judge & people, judge & ~people, ~judge & people, ~judge & ~people)
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def balanced_accuracy(self) -> float | None:
        """`None` unless people said both yes and no."""
        yes = self.true_positive + self.false_negative
        no = self.true_negative + self.false_positive
        return (self.true_positive / yes + self.true_negative / no) / 2 if yes and no else None

    @property
    def kappa(self) -> float | None:
        """Cohen's. `None` if both raters always gave the same one answer."""
        hit, alarm = self.true_positive, self.false_positive
        miss, reject = self.false_negative, self.true_negative
        chance = (hit + alarm) * (alarm + reject) + (hit + miss) * (miss + reject)
        return 2 * (hit * reject - miss * alarm) / chance if chance else None


class Threshold(NamedTuple):
    value: float
    balanced_accuracy: float | None
    """Of each row under the threshold that the other folds chose."""


def auroc(scores: Floats, people: Flags) -> float | None:
    """The chance that a yes outscores a no, ties counting half."""
    yes, no = scores[people], np.sort(scores[~people])
    if not (len(yes) and len(no)):
        return None
    beaten = np.searchsorted(no, yes, "left") + np.searchsorted(no, yes, "right")
    return float(beaten.sum() / (2 * len(yes) * len(no)))


def choose_threshold(scores: Floats, people: Flags, groups: Ints | None = None) -> Threshold | None:
    """The threshold of best balanced accuracy, if there are labels enough to test it."""
    keys = np.arange(len(scores)) if groups is None else groups
    distinct, units = np.unique(keys, return_inverse=True)
    if min(people.sum(), (~people).sum(), len(distinct)) < FOLDS or not np.ptp(scores):
        return None
    # Groups are dealt out in order of their labels, so that every fold has both kinds.
    order = np.argsort(np.bincount(units, people) / np.bincount(units), kind="stable")
    folds = (np.argsort(order) % FOLDS)[units]
    held_out = np.zeros(len(scores), np.bool_)
    for fold in range(FOLDS):
        chosen = _best_threshold(scores[folds != fold], people[folds != fold])
        held_out[folds == fold] = scores[folds == fold] >= chosen
    tested = Confusion.of(held_out, people).balanced_accuracy
    return Threshold(_best_threshold(scores, people), tested)


def _best_threshold(scores: Floats, people: Flags) -> float:
    levels, places = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    yes, no = (np.cumsum(np.bincount(places, kind)) for kind in (people, ~people))
    gain = no[:-1] / max(no[-1], 1) - yes[:-1] / max(yes[-1], 1)
    best = np.flatnonzero(gain >= gain.max() - 1e-12)
    below, above = (float(level) for level in levels[best[len(best) // 2] :][:2])
    middle = (below + above) / 2
    # The shortest number near the middle of the gap reads best in a file.
    rounded = (round(middle, digits) for digits in range(2, 17))
    return next((cut for cut in rounded if abs(cut - middle) < (above - below) / 4), above)
