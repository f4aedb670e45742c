"""Runs against a baseline, row by row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from ragauge.core.errors import InputError
from ragauge.runs.compare.records import (
    ChangedRow,
    ComparedRun,
    Comparison,
    Contrast,
    Difference,
    Direction,
    Slice,
)
from ragauge.runs.pairing import Pairing, paired_means, why_incomparable
from ragauge.runs.run import Run
from ragauge.runs.table import Table, read_cells
from ragauge.stats.intervals import Floats, Ints
from ragauge.stats.paired import LEVEL, ROUNDING, Paired, holm

__all__ = ["Comparison", "compare", "compare_tables"]

CHANGED_ROWS = 20
MOST_SLICES = 200
BLANK = "(blank)"


def compare(
    runs: Sequence[Run], by: str | Sequence[str] | None = None, changed: int = CHANGED_ROWS
) -> Comparison:
    """The first run is the baseline. `by` names the columns to slice by."""
    return compare_tables([Table.of(run) for run in runs], by, changed)


def compare_tables(
    tables: Sequence[Table], by: str | Sequence[str] | None = None, changed: int = CHANGED_ROWS
) -> Comparison:
    """`compare`, for a caller that keeps the tables."""
    if len(tables) < 2:
        raise InputError("A comparison takes two runs or more. The first is the baseline.")
    runs = [table.run for table in tables]
    cells = {name: read_cells(runs, name) for name in ([by] if isinstance(by, str) else by or ())}
    contrasts = [
        _contrast(
            Pairing.of(tables[0], table),
            {name: (columns[0], columns[number]) for name, columns in cells.items()},
            changed,
        )
        for number, table in enumerate(tables[1:], 1)
    ]
    compared = [ComparedRun(run.info, len(run), run.summary, run.outcome.target) for run in runs]
    return Comparison(tuple(compared), tuple(contrasts))


def direction(paired: Paired, p_value: float, higher_is_better: bool = True) -> Direction:
    if p_value <= LEVEL:
        return "better" if (paired.mean > 0) == higher_is_better else "worse"
    return "unclear" if paired.rises or paired.falls else "same"


def _contrast(
    pairing: Pairing, cells: Mapping[str, tuple[list[Any], list[Any]]], changed: int
) -> Contrast:
    baseline, run = pairing.baseline.run, pairing.run.run
    if not len(pairing):
        firsts = " and ".join(repr(t.ids[0]) for t in (pairing.baseline, pairing.run) if t.ids)
        raise InputError(
            f"{baseline.name} and {run.name} have no row in common. Rows pair by id, or without "
            f"one by their question. Their first ids are {firsts}."
        )
    values = {name: pairing.values(name) for name in pairing.shared_metrics}
    everything = np.arange(len(pairing))
    (metrics,) = _differences(pairing, values, [everything])
    declined = pairing.declined()
    causes = {name: why_incomparable(baseline.info, run.info, name) for name in metrics}
    incomparable = {name: cause for name, cause in causes.items() if cause}
    return Contrast(
        run=run.id,
        name=run.name,
        pairs=len(pairing),
        only_in_baseline=pairing.only_in_baseline,
        only_in_run=pairing.only_in_run,
        metrics=metrics,
        incomparable=incomparable,
        declined=_declining(pairing, *declined) if declined else None,
        changed=_changed_rows(pairing, values, changed),
        slices=tuple(
            each for name in cells for each in _slices(pairing, values, name, *cells[name])
        ),
        notes=tuple(_notes(pairing, metrics, incomparable)),
    )


def _differences(
    pairing: Pairing, values: Mapping[str, tuple[Floats, Floats]], parts: Sequence[Ints]
) -> list[dict[str, Difference]]:
    """Each metric in each part of the pairs, corrected for the number of all of them."""
    tested = []
    for name, (before, after) in values.items():
        info = pairing.run.columns[name].info
        for number, part in enumerate(parts):
            if paired := pairing.test(after[part] - before[part], info.high - info.low, part):
                tested.append((number, name, paired, before[part], after[part]))
    p_values = holm([paired.p_value for _, _, paired, *_ in tested])
    found: list[dict[str, Difference]] = [{} for _ in parts]
    for (number, name, paired, before, after), p_value in zip(tested, p_values, strict=True):
        higher_is_better = pairing.run.columns[name].info.higher_is_better
        found[number][name] = _difference(
            paired, before, after, p_value, len(tested), higher_is_better
        )
    return found


def _declining(pairing: Pairing, before: Floats, after: Floats) -> Difference | None:
    paired = pairing.test(after - before, 1.0)
    return _difference(paired, before, after, paired.p_value, 1, False) if paired else None


def _difference(
    paired: Paired, before: Floats, after: Floats, p_value: float, tests: int, rise_is_good: bool
) -> Difference:
    verdict = direction(paired, p_value, rise_is_good)
    old, new = paired_means(before, after)
    low, high = paired.interval()
    return Difference(
        pairs=paired.rows,
        baseline=old,
        mean=new,
        difference=paired.mean,
        low=low,
        high=high,
        p_value=p_value,
        verdict=verdict,
        wins=paired.rises if rise_is_good else paired.falls,
        losses=paired.falls if rise_is_good else paired.rises,
        ties=paired.rows - paired.rises - paired.falls,
        rows_to_settle=paired.rows_to_settle(tests) if verdict == "unclear" else None,
    )


def _slices(
    pairing: Pairing,
    values: Mapping[str, tuple[Floats, Floats]],
    column: str,
    old_cells: list[Any],
    new_cells: list[Any],
) -> list[Slice]:
    """A pair goes by the baseline's value, or by the run's where the baseline has none."""
    members: dict[str, list[int]] = {}
    positions = zip(pairing.before.tolist(), pairing.after.tolist(), strict=True)
    for pair, (before, after) in enumerate(positions):
        value = _cell_text(old_cells[before]) or _cell_text(new_cells[after]) or BLANK
        members.setdefault(value, []).append(pair)
    if len(members) > MOST_SLICES:
        raise InputError(
            f'"{column}" has {len(members):,} values, and a comparison takes at most '
            f"{MOST_SLICES} slices. Slice by a column of categories."
        )
    names = sorted(members, key=lambda value: (-len(members[value]), value))
    found = _differences(pairing, values, [np.array(members[name]) for name in names])
    return [
        Slice(column, name, len(members[name]), metrics)
        for name, metrics in zip(names, found, strict=True)
    ]


def _cell_text(cell: Any) -> str:
    if cell is None or isinstance(cell, str):
        return (cell or "").strip()
    return msgspec.json.encode(cell).decode()


def _changed_rows(
    pairing: Pairing, values: Mapping[str, tuple[Floats, Floats]], most: int
) -> tuple[ChangedRow, ...]:
    gains, sizes = np.zeros(len(pairing)), np.zeros(len(pairing))
    for name, (before, after) in values.items():
        info, changes = pairing.run.columns[name].info, np.nan_to_num(after - before)
        span = info.high - info.low
        shares = changes / (span if np.isfinite(span) else np.abs(changes).max() or 1)
        gains += shares if info.higher_is_better else -shares
        sizes += np.abs(shares)
    order = np.lexsort((gains, -sizes))[:most]
    pairs = order[sizes[order] > ROUNDING]
    old_positions, new_positions = pairing.before[pairs].tolist(), pairing.after[pairs].tolist()
    old = pairing.baseline.run.results_at(old_positions)
    new = pairing.run.run.results_at(new_positions)
    return tuple(
        ChangedRow(
            id=new[there].sample.id,
            baseline_position=here,
            position=there,
            question=new[there].sample.question,
            baseline_answer=old[here].sample.answer,
            answer=new[there].sample.answer,
            gain=float(gains[pair]),
            changes={
                name: (float(before[pair]), float(after[pair]))
                for name, (before, after) in values.items()
                if abs(after[pair] - before[pair]) > ROUNDING
            },
        )
        for pair, here, there in zip(pairs, old_positions, new_positions, strict=True)
    )


def _notes(
    pairing: Pairing, metrics: Mapping[str, Difference], incomparable: Mapping[str, str]
) -> Iterator[str]:
    baseline, run = pairing.baseline.run, pairing.run.run
    for cause in dict.fromkeys(incomparable.values()):
        names = ", ".join(name for name in incomparable if incomparable[name] == cause)
        yield f"A change in {names} may not be the system's doing, since {cause}."
    if unlike := _other_dataset(pairing):
        yield f"The datasets differ: {unlike}."
    if unpaired := pairing.unpaired():
        yield unpaired
    if missing := sorted((baseline.info.metrics.keys() | run.info.metrics.keys()) - metrics.keys()):
        yield f"Not compared, since no row has a score in both runs: {', '.join(missing)}."
    for each in (baseline, run):
        if each.status != "finished":
            yield f"{each.name} did not finish."
        if failed := sum(summary.failed for summary in each.summary.values()):
            yield f"Scores that failed in {each.name}, and are left out: {failed:,}."


def _other_dataset(pairing: Pairing) -> str | None:
    """Two files of answers to the same questions are one test set, whatever they are called."""
    old, new = pairing.baseline.run.info.dataset, pairing.run.run.info.dataset
    causes = []
    if pairing.only_in_baseline or pairing.only_in_run:
        causes.append("they do not have the same rows")
    if reworded := pairing.reworded:
        causes.append(f"{reworded:,} paired rows ask another question")
    if regraded := pairing.regraded:
        causes.append(f"{regraded:,} paired rows have another reference or other gold")
    if old.digest != new.digest and (old.version or new.version):
        labels = [f"{d.name}@{d.version}" if d.version else d.name for d in (old, new)]
        causes.insert(0, " and ".join(labels))
    return "; ".join(causes) or None
