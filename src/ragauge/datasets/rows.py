"""A user's row to a sample."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ragauge.core.errors import InputError
from ragauge.core.results import RESULT_KEYS
from ragauge.core.sample import FIELDS, Sample
from ragauge.core.settings import suggest
from ragauge.datasets import cells
from ragauge.datasets.columns import IMPORTED, Columns, metadata_name, result_columns, squashed
from ragauge.datasets.limits import COLUMNS
from ragauge.datasets.values import CellError, plain, quoted, well_formed

Fields = dict[str, Any]
"""A sample's arguments, as plain values: `Sample(**fields)`."""

_NESTED_METADATA = {"metadata", "additionalmetadata"}
_PLANS_KEPT = 1000
_NAMES_SHOWN = 12


class _Step(NamedTuple):
    column: Any
    name: str
    convert: Callable[[Any], Any]


class _Plan(NamedTuple):
    fields: list[_Step]
    metadata: list[_Step]


def sample_from(row: Mapping[str, Any], columns: Mapping[str, str] | None = None) -> Sample:
    """One row, by the same names and cell formats as a file's."""
    fields = RowReader(Columns(columns)).read(row)
    if isinstance(row.get("answer"), str):
        fields.setdefault("answer", "")
    return Sample(**fields)


def fields_of(sample: Sample) -> Fields:
    record = sample.to_record()
    fields: Fields = plain({name: record[name] for name in FIELDS if name in record})
    metadata = {metadata_name(name): value for name, value in plain(sample.metadata).items()}
    return {**fields, "metadata": metadata} if metadata else fields


class RowReader:
    """Reads the rows of one source, and remembers how. In a `table`, a list is printed as text."""

    def __init__(self, columns: Columns, *, table: bool = False) -> None:
        self.columns = columns
        self._converters = {
            **cells.CONVERTERS,
            **({"reference": cells.reference_cell} if table else {}),
        }
        self._plans: dict[tuple[Any, ...], _Plan] = {}
        self._fields_read: dict[tuple[str, str], None] = {}
        self._metadata_read: dict[str, str] = {}

    def read(self, row: Mapping[Any, Any]) -> Fields:
        plan = self.plan(row)
        fields: Fields = {}
        metadata: dict[str, Any] = {}
        try:
            for column, name, convert in plan.fields:
                if (value := convert(row[column])) is not None:
                    fields[name] = value
            for column, name, convert in plan.metadata:
                if (value := convert(row[column])) is None or value == "":
                    continue
                if type(value) is dict and squashed(name) in _NESTED_METADATA:
                    metadata = self._lifted(value) | metadata
                else:
                    metadata[name] = value
        except CellError as error:
            raise InputError(f"{quoted(column)} {error}") from error
        if metadata:
            fields["metadata"] = metadata
        return fields

    def plan(self, row: Mapping[Any, Any]) -> _Plan:
        """What to do with each cell. Rows with the same keys share a plan."""
        shape = tuple(row)
        if (plan := self._plans.get(shape)) is None:
            if len(self._plans) >= _PLANS_KEPT:
                self._plans.clear()
            plan = self._plans[shape] = self._new_plan(row)
        return plan

    def notes(self) -> list[str]:
        """How each column was read."""
        fields = [
            f if f == theirs else f"{quoted(theirs)} as {f}" for f, theirs in self._fields_read
        ]
        kept = [
            quoted(theirs)[1:-1] if ours == theirs else f"{quoted(theirs)} as {ours}"
            for theirs, ours in self._metadata_read.items()
        ]
        if len(kept) > _NAMES_SHOWN:
            kept[_NAMES_SHOWN:] = [f"and {len(kept) - _NAMES_SHOWN} more"]
        note = f"Columns read: {', '.join(fields) or 'none (--column OURS=THEIRS names one)'}."
        return [f"{note} Kept as metadata: {', '.join(kept)}." if kept else note]

    def check_chosen_columns(self) -> None:
        read = {field for field, _ in self._fields_read}
        names = [*(theirs for _, theirs in self._fields_read), *self._metadata_read]
        for field, theirs in self.columns.chosen.items():
            if theirs and field not in read:
                listed = ", ".join(map(quoted, names[:_NAMES_SHOWN]))
                hint = suggest(theirs, names) or f" The columns are {listed}."
                raise InputError(f"no column is named {quoted(theirs)}, for {field}.{hint}")

    def _new_plan(self, row: Mapping[Any, Any]) -> _Plan:
        if len(row) > COLUMNS:
            raise InputError(f"{len(row):,} columns are more than the limit of {COLUMNS:,}.")
        keys = {well_formed(str(key)): key for key in row}
        run = row.get("run")
        is_result = isinstance(run, Mapping) and "ragauge" in run and "scores" in row
        for name in RESULT_KEYS if is_result else result_columns(keys):
            keys.pop(name, None)

        assigned = self.columns.assign(keys)
        fields = [_Step(keys[name], f, self._converters[f]) for f, name in assigned.items()]
        for field, path in self.columns.chosen.items():
            outer, *inner = path.split(".")
            if field not in assigned and inner and outer in keys:
                fields.append(_Step(keys[outer], field, _within(inner, self._converters[field])))
                assigned[field] = path
        self._fields_read |= dict.fromkeys(assigned.items())

        metadata = []
        for theirs in (name for name in keys if name not in assigned.values()):
            ours = metadata_name(theirs)
            while ours != theirs and ours in keys:
                ours = IMPORTED + ours
            is_score = ours.startswith(IMPORTED) and ours.removeprefix(IMPORTED) not in _RESERVED
            metadata.append(_Step(keys[theirs], ours, cells.imported_score if is_score else plain))
            if len(self._metadata_read) < COLUMNS:
                self._metadata_read[theirs] = ours
        return _Plan(fields, metadata)

    def _lifted(self, nested: dict[str, Any]) -> dict[str, Any]:
        """The entries of a `metadata` object, as columns that results can be sliced by."""
        return {
            f"metadata.{name}" if self.columns.knows(name) else metadata_name(name): value
            for name, value in nested.items()
            if value is not None and value != ""
        }


_RESERVED = {*FIELDS, *RESULT_KEYS}


def _within(path: list[str], convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def convert_part(value: Any) -> Any:
        for name in path:
            value = plain(value, keep_digits=True)
            if isinstance(value, dict) and name in value:
                value = value[name]
            elif value not in (None, "", {}) and not isinstance(value, dict):
                raise CellError(f"is not an object, so it has no part named {quoted(name)}.")
            else:
                return None
        return convert(value)

    return convert_part
