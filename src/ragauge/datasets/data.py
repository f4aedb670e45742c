"""A source's rows once they have all been checked, and what is true of them as a whole."""

import hashlib
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ragauge.core.cache import digest
from ragauge.core.errors import InputError
from ragauge.core.results import DatasetInfo
from ragauge.core.sample import GOLD_FIELDS, Sample
from ragauge.datasets.matching import IdWatch
from ragauge.datasets.rows import Fields
from ragauge.datasets.spool import Spool
from ragauge.datasets.values import quoted

_UNNUMBERED = "id_stem"
_NUMBERED = re.compile(r"([0-9a-f]{16})-([0-9]{1,9})")
_NEEDS_CONTENT = {*GOLD_FIELDS, "question", "answer"} - {"answerable", "expected_tools"}


def id_stem(question: str | None, history: Iterable[Iterable[str]] = ()) -> str:
    """The id of a row that has none. A question's second row adds "-2", and so on."""
    turns = [[" ".join(part.split()) for part in turn] for turn in history]
    return digest(" ".join((question or "").split()), turns)[:16]


class Data:
    """Iterating streams the samples in input order, as often as needed.

    `fields` are those that are not blank throughout. `circular` is whether every row's reference
    is a copy of its contexts. With `fill_blanks`, a blank in a column of the system's output
    means that the system came back with nothing.
    """

    def __init__(
        self,
        name: str,
        rows: Iterable[tuple[int, Fields]],
        *,
        version: int | None = None,
        limit: int | None = None,
        fill_blanks: bool = True,
        keep_rejected: bool = False,
    ) -> None:
        self._fill_blanks, self._keep_rejected = fill_blanks, keep_rejected
        self._spool = Spool()
        survey, ids = _Survey(), _Ids()
        self._length = rejected = 0
        for number, fields in rows:
            ids.add(number, fields)
            self._spool.append(fields)
            if fields.get("review") == "rejected" and not keep_rejected:
                rejected += 1
                continue
            survey.add(fields)
            self._length += 1
            if self._length == limit:
                break
        if not self._length:
            raise InputError(f"{name} has {'only rejected' if rejected else 'no'} rows.")

        self._occurrences, self._last_given = ids.occurrences(), ids.last_given
        if repeat := ids.first_repeat(self._occurrences):
            position, first_row, second_row = repeat
            shared = next(islice(self._spool, position, None))["id"]
            raise InputError(
                f"{name}, rows {first_row} and {second_row}: both have the id {quoted(shared)}. "
                "Ids pair rows across runs, so they must differ. To have them made from the "
                "questions instead, pass --column id="
            )
        content = hashlib.blake2b(digest_size=16)
        for block in self._spool.blocks():
            content.update(block)
        self.info = DatasetInfo(name, content.hexdigest(), version)
        self.fields = frozenset({*survey.fields, "id"} - {"metadata", _UNNUMBERED})
        self.circular = survey.circular is True
        self.id_notes = survey.ids.notes()
        self.notes = list(self.id_notes)
        if rejected:
            self.notes.append(f"Rejected rows left out: {rejected:,}.")

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Sample]:
        given = self.fields if self._fill_blanks else frozenset()
        blanks = {name: blank for name, blank in (("answer", ""), ("tools", ())) if name in given}
        no_retrieval = {name: () for name in ("contexts", "retrieved_ids") if name in given}
        for position, fields in enumerate(self._spool):
            if fields.get("review") == "rejected" and not self._keep_rejected:
                continue
            if stem := fields.pop(_UNNUMBERED, None):
                earlier = self._occurrences[position]
                number = earlier + self._last_given.get(stem, 1)
                fields["id"] = f"{stem}-{number}" if earlier else stem
            if not (fields.get("contexts") or fields.get("retrieved_ids")):
                fields = no_retrieval | fields
            yield Sample(**(blanks | fields))


class _Survey:
    def __init__(self) -> None:
        self.fields: set[str] = set()
        self.circular: bool | None = None
        self.ids = IdWatch()

    def add(self, fields: Fields) -> None:
        for name in fields.keys() - self.fields:
            value = fields[name]
            if name not in _NEEDS_CONTENT or (value.strip() if isinstance(value, str) else value):
                self.fields.add(name)
        might_copy = self.circular is not False and "reference" in fields
        if might_copy or (not self.ids.matched and "relevant_ids" in fields):
            sample = Sample(**{name: v for name, v in fields.items() if name != _UNNUMBERED})
            self.ids.add(sample)
            if might_copy and sample.references:
                self.circular = _letters(sample.references) == _letters(sample.contexts or ())


def _letters(texts: Iterable[str]) -> str:
    """What is left the same however the texts were joined."""
    return "".join(filter(str.isalnum, "".join(texts)))


class _Ids:
    """Finds rows that share an id or a question, in a few bytes a row."""

    def __init__(self) -> None:
        self._hashes, self._numbers, self._made = array("q"), array("I"), array("b")
        self.last_given: dict[str, int] = {}
        """The highest number after each stem in ids that were made once, and have come back."""

    def add(self, number: int, fields: Fields) -> None:
        if made := not fields.get("id"):
            turns = ((turn["role"], turn["content"]) for turn in fields.get("history", ()))
            fields[_UNNUMBERED] = id_stem(fields.get("question"), turns)
        elif "-" in fields["id"] and (again := _NUMBERED.fullmatch(fields["id"])):
            self.last_given[again[1]] = max(int(again[2]), self.last_given.get(again[1], 1))
        self._hashes.append(hash(fields[_UNNUMBERED if made else "id"]))
        self._numbers.append(number)
        self._made.append(made)

    def occurrences(self) -> NDArray[np.int32]:
        """For each row, how many came before it with its id or stem. Given ids count as first."""
        hashes = np.asarray(self._hashes)
        counts = np.zeros(len(hashes), np.int32)
        if not np.any((ordered := np.sort(hashes))[1:] == ordered[:-1]):
            return counts
        places = np.arange(len(hashes), dtype=np.int32)
        places -= np.searchsorted(ordered, ordered).astype(np.int32)
        counts[np.lexsort((np.asarray(self._made), hashes))] = places
        return counts

    def first_repeat(self, occurrences: NDArray[np.int32]) -> tuple[int, int, int] | None:
        """The position of a given id that came before, and the numbers of the two rows."""
        repeats = np.flatnonzero((occurrences > 0) & (np.asarray(self._made) == 0))
        if not len(repeats):
            return None
        position = int(repeats[0])
        first = self._hashes.index(self._hashes[position])
        return position, self._numbers[first], self._numbers[position]
