"""A run's scores as columns, which is all that gates, comparisons and calibration read."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from ragauge.core.errors import InputError
from ragauge.core.results import MetricInfo
from ragauge.core.score import DECLINED, EMPTY_ANSWER
from ragauge.core.settings import suggest
from ragauge.metrics.counting import NO_CLAIMS
from ragauge.runs.run import Run
from ragauge.stats.intervals import Flags, Floats, Ints

SAID_NOTHING = frozenset(score.reason for score in (DECLINED, EMPTY_ANSWER, NO_CLAIMS))
BATCH_ROWS = 2000
_NO_GROUP = -1


class _Score(Struct, gc=False):
    status: str
    value: float | None = None
    reason: str | None = None
    probability: float | None = None


class _Call(Struct, gc=False):
    seconds: float
    error: str | None = None


class _Row(Struct, gc=False):
    """Decoding only this much of a result skips its chunks and claims, which are most of it."""

    scores: dict[str, _Score]
    id: str = ""
    group: str | None = None
    question: str | None = None
    reference: str | tuple[str, ...] | None = None
    relevant_ids: tuple[str, ...] | dict[str, float] | None = None
    answerable: bool | None = None
    target_call: _Call | None = None


_ABSENT = _Score("skipped")
_ROW = msgspec.json.Decoder(_Row)
_CELLS = msgspec.json.Decoder(dict[str, msgspec.Raw])


@dataclass(frozen=True)
class Column:
    """One metric. `values` and `probabilities` are NaN where there is none."""

    info: MetricInfo
    values: Floats
    probabilities: Floats
    failed: Flags
    declined: Flags
    """Skipped because the answer declined, was empty or asserted nothing."""

    @property
    def scored(self) -> Flags:
        return ~np.isnan(self.values)

    def filled(self, value: float) -> Floats:
        """The values, had every failed row scored `value`."""
        return np.where(self.failed, value, self.values)


@dataclass(frozen=True)
class Table:
    run: Run
    ids: list[str]
    questions: Ints
    golds: Ints
    """These two are hashes, good within this process only."""
    groups: Ints | None
    """Numbered from 0, a row with no group having its own. `None` if no row has one."""
    answerable: Flags
    latencies: Floats
    """NaN where no target was called."""
    target_failed: Flags
    columns: dict[str, Column]

    @classmethod
    def of(cls, run: Run, only: Collection[str] | None = None) -> "Table":
        """With `only` some metrics it takes a few bytes a row, and cannot be paired."""
        ids: list[str] = []
        numbers: dict[str | None, int] = {None: _NO_GROUP}
        questions, golds, groups, latencies = array("q"), array("q"), array("i"), array("d")
        answerable, target_failed = bytearray(), bytearray()
        builders = {name: _ColumnBuilder() for name in (run.info.metrics if only is None else only)}
        rows = map(_ROW.decode, _encoded_rows(run))
        while batch := list(islice(rows, BATCH_ROWS)):
            if only is None:
                ids += [row.id for row in batch]
                questions.extend([hash(row.question) for row in batch])
                golds.extend([hash((r.reference, frozenset(r.relevant_ids or ()))) for r in batch])
            groups.extend([numbers.setdefault(row.group, len(numbers) - 1) for row in batch])
            answerable.extend([row.answerable is not False for row in batch])
            calls = [row.target_call for row in batch]
            latencies.extend([call.seconds if call else np.nan for call in calls])
            target_failed.extend([bool(call and call.error) for call in calls])
            for name, builder in builders.items():
                builder.add([row.scores.get(name, _ABSENT) for row in batch])
        return cls(
            run,
            ids,
            np.frombuffer(questions, dtype=np.int64),
            np.frombuffer(golds, dtype=np.int64),
            _with_own_groups(np.asarray(groups)),
            np.frombuffer(answerable, dtype=np.bool_),
            np.frombuffer(latencies, dtype=np.float64),
            np.frombuffer(target_failed, dtype=np.bool_),
            {name: builder.column(run.info.metrics[name]) for name, builder in builders.items()},
        )

    def __len__(self) -> int:
        return len(self.answerable)

    def groups_at(self, rows: Flags | Ints) -> Ints | None:
        return None if self.groups is None else self.groups[rows]


def read_cells(runs: Sequence[Run], name: str) -> list[list[Any]]:
    """A column of each run, whatever its case and spacing, with `None` where a row lacks it."""
    wanted = _folded(name)
    spellings: dict[str, bool] = {}
    columns: list[list[Any]] = []
    for run in runs:
        columns.append([])
        for row in map(_CELLS.decode, _encoded_rows(run)):
            if not row.keys() <= spellings.keys():
                spellings |= {key: _folded(key) == wanted for key in row}
            cell = row.get(name) or next((row[key] for key in row if spellings[key]), None)
            columns[-1].append(msgspec.json.decode(cell) if cell else None)
    if not any(spellings.values()):
        known = sorted(spellings.keys() - {"scores", "run", "judging", "target_call"})
        hint = suggest(name, known) or f" The columns are: {', '.join(known)}."
        raise InputError(f'{runs[0].name} has no column "{name}".{hint}')
    return columns


def _folded(name: str) -> str:
    return "".join(name.casefold().removeprefix("imported.").replace("_", " ").split())


def _encoded_rows(run: Run) -> Iterator[str | bytes]:
    if run.read_json:
        return run.read_json()
    return (msgspec.json.encode(result.to_record(), enc_hook=str) for result in run)


def _with_own_groups(groups: Ints) -> Ints | None:
    if (alone := groups == _NO_GROUP).all():
        return None
    return np.where(alone, groups.max() + np.cumsum(alone), groups)


class _ColumnBuilder:
    def __init__(self) -> None:
        self.values, self.probabilities = array("d"), array("d")
        self.failed, self.declined = bytearray(), bytearray()

    def add(self, scores: list[_Score]) -> None:
        nan = np.nan
        self.values.extend([nan if s.value is None else s.value for s in scores])
        self.probabilities.extend([nan if s.probability is None else s.probability for s in scores])
        self.failed.extend([s.status == "failed" for s in scores])
        self.declined.extend([s.value is None and s.reason in SAID_NOTHING for s in scores])

    def column(self, info: MetricInfo) -> Column:
        return Column(
            info,
            np.frombuffer(self.values, dtype=np.float64),
            np.frombuffer(self.probabilities, dtype=np.float64),
            np.frombuffer(self.failed, dtype=np.bool_),
            np.frombuffer(self.declined, dtype=np.bool_),
        )
