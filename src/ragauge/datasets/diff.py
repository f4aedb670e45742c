"""What differs between two versions of a dataset, row by row."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from ragauge.core.sample import Sample
from ragauge.datasets.values import cell_text


class FieldChange(Struct, frozen=True):
    before: Any
    after: Any


class RowChange(Struct, frozen=True):
    id: str
    question: str | None
    fields: dict[str, FieldChange] = {}


class Diff(Struct, frozen=True):
    added: list[RowChange]
    removed: list[RowChange]
    changed: list[RowChange]
    unchanged: int


def diff(before: Iterable[Sample], after: Iterable[Sample]) -> Diff:
    """Rows are paired by id."""
    unpaired = {sample.id: sample for sample in before}
    added, changed, unchanged = [], [], 0
    for sample in after:
        if (old := unpaired.pop(sample.id, None)) is None:
            added.append(RowChange(sample.id, sample.question))
        elif fields := changed_fields(old, sample):
            changed.append(RowChange(sample.id, sample.question, fields))
        else:
            unchanged += 1
    removed = [RowChange(sample.id, sample.question) for sample in unpaired.values()]
    return Diff(added, removed, changed, unchanged)


def changed_fields(before: Sample, after: Sample) -> dict[str, FieldChange]:
    old, new = before.to_record(), after.to_record()
    return {
        name: FieldChange(old.get(name), new.get(name))
        for name in old | new
        if not same_cell(name, old.get(name), new.get(name))
    }


def same_cell(name: str, first: Any, second: Any) -> bool:
    """Whether two values differ only as a trip through a spreadsheet makes them: 3 and "3"."""
    return first == second or _as_read(name, first) == _as_read(name, second)


def _as_read(name: str, value: Any) -> str:
    if name == "review":
        return str(value or "unreviewed")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = cell_text(value).replace("\r\n", "\n")
    return text.lower() if text in ("TRUE", "FALSE") else text
