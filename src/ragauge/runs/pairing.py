"""Which rows of two runs are the same row, and which of their scores can be compared."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ragauge.core.results import JudgeInfo, RunInfo
from ragauge.runs.table import Table
from ragauge.stats.intervals import Floats, Ints
from ragauge.stats.paired import Paired


@dataclass(frozen=True)
class Pairing:
    """Pair `i` is the baseline's row at `before[i]` and the run's row at `after[i]`."""

    baseline: Table
    run: Table
    before: Ints
    after: Ints

    @classmethod
    def of(cls, baseline: Table, run: Table) -> "Pairing":
        if baseline.ids == run.ids:
            return cls(baseline, run, np.arange(len(run)), np.arange(len(run)))
        places = {key: position for position, key in enumerate(_keys(baseline.ids))}
        before = np.array([places.get(key, -1) for key in _keys(run.ids)], dtype=np.int64)
        return cls(baseline, run, before[before >= 0], np.flatnonzero(before >= 0))

    def __len__(self) -> int:
        return len(self.after)

    @property
    def only_in_baseline(self) -> int:
        return len(self.baseline) - len(self)

    @property
    def only_in_run(self) -> int:
        return len(self.run) - len(self)

    @property
    def reworded(self) -> int:
        """Pairs that have the same id, and another question."""
        return int((self.baseline.questions[self.before] != self.run.questions[self.after]).sum())

    @property
    def regraded(self) -> int:
        """Pairs whose gold differs."""
        return int((self.baseline.golds[self.before] != self.run.golds[self.after]).sum())

    @property
    def shared_metrics(self) -> list[str]:
        return [name for name in self.run.columns if name in self.baseline.columns]

    def values(self, metric: str) -> tuple[Floats, Floats]:
        """Each pair's two values, NaN where a row has none."""
        before, after = self.baseline.columns[metric], self.run.columns[metric]
        return before.values[self.before], after.values[self.after]

    def declined(self) -> tuple[Floats, Floats] | None:
        """1 where an answerable question was declined and 0 where it was not, if that is known."""
        metrics = self.shared_metrics
        before, after = _declined(self.baseline, metrics), _declined(self.run, metrics)
        if not (np.nansum(before) or np.nansum(after)):
            return None
        return before[self.before], after[self.after]

    def test(self, changes: Floats, reach: float, pairs: Ints | None = None) -> Paired | None:
        """The changes of these pairs, or of all, leaving out NaN. `None` if nothing is left."""
        kept = ~np.isnan(changes)
        if not kept.any():
            return None
        tested = np.flatnonzero(kept) if pairs is None else pairs[kept]
        groups = self.run.groups_at(self.after[tested])
        if groups is None:
            groups = self.baseline.groups_at(self.before[tested])
        return Paired.of(changes[kept], groups, reach)

    def unpaired(self) -> str | None:
        """A sentence on the rows that were left out, if any were."""
        if not (self.only_in_baseline or self.only_in_run):
            return None
        return (
            f"{len(self):,} rows pair by id. Unpaired, and left out: {self.only_in_baseline:,} of "
            f"{self.baseline.run.name} and {self.only_in_run:,} of {self.run.run.name}."
        )


def paired_means(before: Floats, after: Floats) -> tuple[float, float]:
    """Each run's mean over the pairs that both scored."""
    both = ~np.isnan(after - before)
    return float(before[both].mean()), float(after[both].mean())


def why_incomparable(baseline: RunInfo, run: RunInfo, metric: str) -> str | None:
    """Why a change in this metric might not be the system's doing."""
    before, after = baseline.metrics[metric], run.metrics[metric]
    if after.judged and not same_judge(baseline.judge, run.judge):
        return f"the judges differ: {judge_label(baseline.judge)}, then {judge_label(run.judge)}"
    if before.version != after.version:
        return f"the metric's versions differ: {before.version}, then {after.version}"
    return None


def same_judge(one: JudgeInfo | None, other: JudgeInfo | None) -> bool:
    return judge_label(one) == judge_label(other)


def judge_label(judge: JudgeInfo | None) -> str:
    return f"{judge.name} (version {judge.version})" if judge else "no judge"


def _keys(ids: list[str]) -> list[tuple[str, int]]:
    """An id that comes twice pairs first with first, and second with second."""
    seen: Counter[str] = Counter()
    keys = []
    for id_ in ids:
        keys.append((id_, seen[id_]))
        seen[id_] += 1
    return keys


def _declined(table: Table, metrics: list[str]) -> Floats:
    declined, known = np.zeros(len(table), np.bool_), np.zeros(len(table), np.bool_)
    for column in map(table.columns.__getitem__, metrics):
        declined |= column.declined
        known |= ~column.failed
    return np.where(table.answerable & known, declined, np.nan)
