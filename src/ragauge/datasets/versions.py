"""Golden sets in the store. Every change makes a new version, and no version ever changes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

import msgspec

from ragauge.core.cache import digest
from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.core.settings import suggest
from ragauge.datasets.data import Data, id_stem
from ragauge.datasets.diff import changed_fields
from ragauge.datasets.formats import READABLE
from ragauge.datasets.rows import fields_of, sample_from
from ragauge.datasets.values import quoted, to_json, well_formed
from ragauge.store.database import Store
from ragauge.store.datasets import DatasetRecords, Version

_NAME = re.compile(r"\w[\w.\- ]{0,99}(?<! )")
_REFERENCE = re.compile(rf"({_NAME.pattern})(?:@v?([0-9]{{1,9}}|latest))?")

Rows = dict[str, Sample]
"""A version's samples by id, in order."""


class EditConflict(InputError):
    """Someone else has changed the same row since it was read."""


class Saved(NamedTuple):
    """The newest version after a change, which `is_new` unless the change came to nothing."""

    version: Version
    is_new: bool


def row_digest(sample: Sample) -> str:
    """What a form carries along, and gives back to `Datasets.edit` as `seen`."""
    return digest(fields_of(sample))


class Datasets:
    """Safe for any number of threads and processes at once."""

    def __init__(self, store: Store) -> None:
        self.records = DatasetRecords(store)

    def newest(self) -> list[Version]:
        return self.records.newest()

    def versions(self, name: str) -> list[Version]:
        return self.records.versions(self.find(name).name)

    def find(self, reference: str) -> Version:
        """`name` is the newest version, and `name@3` the third."""
        parts = _REFERENCE.fullmatch(reference)
        if not parts or not (newest := self.records.find(parts[1])):
            hint = suggest(reference, [version.name for version in self.newest()])
            raise InputError(
                f"{quoted(reference)} is neither a data file nor a dataset in "
                f"{self.records.store.label}.{hint} `ragauge dataset list` lists them."
            )
        if parts[2] in (None, "latest"):
            return newest
        if not (found := self.records.find(parts[1], int(parts[2]))):
            raise InputError(f"There is no {reference}: the newest is {newest.reference}.")
        return found

    def samples(self, version: Version) -> Iterator[Sample]:
        """Every row, the rejected ones too."""
        return (Sample(**msgspec.json.decode(text)) for _, text in self.records.rows(version))

    def open(
        self, reference: str, *, limit: int | None = None, keep_rejected: bool = False
    ) -> Data:
        version = self.find(reference)
        return Data(
            version.name,
            enumerate((msgspec.json.decode(text) for _, text in self.records.rows(version)), 1),
            version=version.version,
            limit=limit,
            fill_blanks=False,
            keep_rejected=keep_rejected,
        )

    def save(self, name: str, samples: Iterable[Sample], note: str = "") -> Saved:
        """Make these the dataset's rows. An unchanged row that gives no review keeps its own."""
        given = list(samples)

        def replace_all(rows: Rows) -> None:
            earlier = dict(rows)
            rows.clear()
            put_rows(rows, given, earlier)

        return self.change(name, replace_all, note, create=True)

    def append(self, name: str, samples: Iterable[Sample], note: str = "") -> Saved:
        """Add rows. One whose id is there already takes that row's place."""
        given = list(samples)
        return self.change(name, lambda rows: put_rows(rows, given, rows), note, create=True)

    def add_new(self, name: str, samples: Iterable[Sample], note: str = "") -> Saved:
        """Add the rows whose id and question are both new. No row that is there is touched."""
        given = list(samples)

        def add(rows: Rows) -> None:
            asked = {id_stem(sample.question, sample.history) for sample in rows.values()}
            for sample in given:
                stem = id_stem(sample.question, sample.history)
                if sample.id not in rows and not (sample.question and stem in asked):
                    put_rows(rows, [sample], {})
                    asked.add(stem)

        return self.change(name, add, note, create=True)

    def edit(
        self, name: str, row_id: str, changes: Mapping[str, Any], *, seen: str | None = None
    ) -> Saved:
        """Set some of a row's cells, as `{"review": "approved"}` does. A blank clears one.

        With `seen`, the `row_digest` that the editor was shown, a row that has changed since
        raises `EditConflict`. Changes to other rows never do.
        """

        def edit_row(rows: Rows) -> None:
            if (row := rows.get(row_id)) is None:
                raise InputError(f"{name} has no row with the id {quoted(row_id)}.")
            edited = with_cells(row, changes)
            if seen and seen != row_digest(row) and changed_fields(row, edited):
                raise EditConflict(
                    f"Someone else has changed row {quoted(row_id)} of {name} since you opened "
                    "it. Look at it again."
                )
            rows[row_id] = edited

        action = changes["review"] if changes.keys() == {"review"} else "edited"
        return self.change(name, edit_row, f"{action} {row_id}")

    def change(
        self, name: str, apply: Callable[[Rows], None], note: str, *, create: bool = False
    ) -> Saved:
        """Let `apply` alter the newest rows. It runs again if another writer gets in first."""
        _check_name(name)
        while True:
            base = self.records.find(name) if create else self.find(name)
            stored = list(self.records.rows(base)) if base else []
            before = [(key, Sample(**msgspec.json.decode(text))) for key, text in stored]
            rows = {sample.id: sample for _, sample in before}
            apply(rows)
            if not rows:
                raise InputError(f"There are no rows to put in {name}.")
            members, new_rows = _members(rows.values(), before)
            if base and members == [key for key, _ in stored]:
                return Saved(base, is_new=False)
            number = base.version + 1 if base else 1
            note = well_formed(note).replace("\0", "")
            version = Version(name, number, digest(members), len(rows), datetime.now(UTC), note)
            if self.records.add(version, members, new_rows):
                return Saved(version, is_new=True)


def with_cells(sample: Sample, cells: Mapping[str, Any]) -> Sample:
    """The sample with some cells replaced, read as a file's are. Its id stays."""
    record = sample.to_record()
    others = {name: value for name, value in record.items() if name not in cells}
    given = sample_from(cells).to_record()
    edited = {name: value for name, value in (record | given).items() if name in others | given}
    return Sample.from_record({**edited, "id": sample.id})


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or name.lower().endswith(READABLE):
        raise InputError(
            f"{quoted(name)} cannot name a dataset that is to change. Use up to 100 letters, "
            "digits, spaces, dots, dashes and underscores, with no @version or file extension."
        )


def put_rows(rows: Rows, samples: Iterable[Sample], earlier: Rows) -> None:
    """Add rows, or replace them by id. `earlier` has the reviews to carry over."""
    for sample in samples:
        if not sample.id:
            stem = id_stem(sample.question, sample.history)
            candidates = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
            sample = replace(sample, id=next(key for key in candidates if key not in rows))
        old = earlier.get(sample.id)
        if old and sample.review is None and changed_fields(old, sample).keys() == {"review"}:
            sample = old
        rows[sample.id] = sample


def _members(
    samples: Iterable[Sample], before: list[tuple[str, Sample]]
) -> tuple[list[str], dict[str, str]]:
    """The digest of each row, and the JSON of those that are new."""
    known = {sample.id: (key, sample) for key, sample in before}
    members, new_rows = [], {}
    for sample in samples:
        key, old = known.get(sample.id, ("", None))
        if old is not sample and (old is None or changed_fields(old, sample)):
            fields = fields_of(sample)
            key = digest(fields)
            new_rows[key] = to_json(fields).decode()
        members.append(key)
    return members, new_rows
