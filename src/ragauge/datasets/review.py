"""Sending rows out to an expert's spreadsheet, and taking the verdicts and edits back."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.datasets import formats
from ragauge.datasets.columns import REVIEWED_FROM, Columns
from ragauge.datasets.diff import FieldChange, changed_fields, same_cell
from ragauge.datasets.rows import RowReader
from ragauge.datasets.values import quoted
from ragauge.datasets.versions import Datasets, EditConflict, Rows, Saved, put_rows
from ragauge.datasets.writing import write_records
from ragauge.store.datasets import Version

_TO_FILL_IN = {"reference": None, "comment": None}


class Reviewed(NamedTuple):
    """`counts` has the rows that were `approved`, `rejected`, `edited` and `added`."""

    saved: Saved
    counts: dict[str, int]


def send_for_review(datasets: Datasets, version: Version, path: Path, *, every_row: bool) -> int:
    """Write the unreviewed rows, or every row, and return how many."""
    records = [
        _TO_FILL_IN
        | sample.to_record()
        | {"review": sample.review or "unreviewed", REVIEWED_FROM: version.reference}
        for sample in datasets.samples(version)
        if every_row or sample.review in (None, "unreviewed")
    ]
    if not records:
        raise InputError(f"Every row of {version.reference} is reviewed. --all sends them again.")
    write_records(path, records)
    return len(records)


def take_review(datasets: Datasets, name: str, path: Path) -> Reviewed:
    """Apply the cells that differ from the version that was sent out.

    So sheets that went to several people all come back, in any order. A row or a column that was
    deleted from the sheet changes nothing.
    """
    edits, added = _read_sheet(datasets, datasets.find(name), path)

    def merge(rows: Rows) -> None:
        for place, row_id, changes in edits:
            if row_id not in rows:
                raise EditConflict(f"{place}: this row has since been removed from {name}.")
            record = rows[row_id].to_record()
            for column, change in changes.items():
                now = record.get(column)
                if not any(same_cell(column, now, v) for v in (change.before, change.after)):
                    raise EditConflict(
                        f"{place}: someone else has since set {quoted(column)} to {quoted(now)}. "
                        "Nothing was taken. Match that, or delete the row from the sheet."
                    )
                record[column] = change.after
            rows[row_id] = Sample.from_record({k: v for k, v in record.items() if v is not None})
        asked = {(sample.question, sample.history) for sample in rows.values()}
        put_rows(rows, (s for s in added if (s.question, s.history) not in asked), {})

    counts = Counter({"approved": 0, "rejected": 0, "edited": 0, "added": len(added)})
    for edit in edits:
        if (verdict := edit.changes.get("review")) and verdict.after in counts:
            counts[verdict.after] += 1
        counts["edited"] += bool(edit.changes.keys() - {"review", "comment"})
    return Reviewed(datasets.change(name, merge, f"review from {path.name}"), dict(counts))


class _Edit(NamedTuple):
    place: str
    row_id: str
    changes: dict[str, FieldChange]


def _read_sheet(
    datasets: Datasets, newest: Version, path: Path
) -> tuple[list[_Edit], list[Sample]]:
    source = formats.read(path, Columns())
    reader = RowReader(Columns(), table=source.is_table)
    sent: dict[str, Rows] = {}
    edits, added, met = [], [], set()
    for number, row in source.rows:
        place = f"{path}, row {number}"
        try:
            sample, columns, origin = _read_row(reader, row)
            reference = origin or newest.reference
            if reference not in sent:
                if (version := datasets.find(reference)).name != newest.name:
                    raise InputError(f"it was sent out from {reference}, not from {newest.name}.")
                sent[reference] = {each.id: each for each in datasets.samples(version)}
            if sample.id and sample.id in met:
                raise InputError(f"the id {quoted(sample.id)} comes twice. Clear a new row's id.")
            if origin and sample.id and sample.id not in sent[reference]:
                raise InputError(
                    f"{reference} has no row with the id {quoted(sample.id)}. Did the spreadsheet "
                    "change it? Clear a new row's id."
                )
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        met.add(sample.id)
        if original := sent[reference].get(sample.id):
            changes = {k: v for k, v in changed_fields(original, sample).items() if k in columns}
            edits += [_Edit(place, sample.id, changes)] if changes else []
        elif sample.question:
            added.append(sample)
        else:
            raise InputError(f"{place}: it has neither an id from {reference} nor a question.")
    return edits, added


def _read_row(reader: RowReader, row: Any) -> tuple[Sample, set[str], str]:
    """The sample, the columns that the sheet has, and the version that the row was sent from."""
    if not isinstance(row, dict):
        raise InputError(f"{quoted(row)} is not a record.")
    origin = str(row.pop(REVIEWED_FROM, None) or "").strip()
    plan = reader.plan(row)
    if all(step.name != "id" for step in plan.fields):
        raise InputError('there is no "id" column, by which rows are matched.')
    return Sample(**reader.read(row)), {step.name for step in plan.fields + plan.metadata}, origin
