"""Tasks that are answered with a yes or a no, a list of sentences, or a rating."""

from dataclasses import dataclass
from string import Template
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ragauge.core.findings import NO, Decision, Rating, Rubric
from ragauge.judges.llm.sheet import Sheet, chunk_id
from ragauge.judges.llm.task import Task, cited, define, each, keyed_shape, sentence_list
from ragauge.judges.prompts import prompt
from ragauge.models.chat.schemas import Schema, one_of, record, some

TEXT: Schema = {"type": "string"}
YES_NO = ("yes", "no")
RATINGS = (1, 2, 3, 4, 5)


class Reasoned(Struct):
    verdict: str | int
    reason: str | None = None

    def among(self, labels: tuple[str | int, ...]) -> "Reasoned":
        if self.verdict not in labels:
            raise ValueError(f"a verdict is not one of {', '.join(map(str, labels))}")
        return self

    def decision(self, yes: str = "yes") -> Decision:
        return Decision(self.verdict == yes, reason=self.reason or None)


class Item(Struct):
    item: str
    verdict: Literal["yes", "no"]


def _shape(labels: tuple[str | int, ...], first: str = "reason") -> str:
    options = "|".join(f'"{label}"' if isinstance(label, str) else str(label) for label in labels)
    return f'{{"{first}": ..., "verdict": {options}}}'


@dataclass(frozen=True)
class Question(Task):
    """One decision about the row. `yes` is the label that makes the finding true."""

    labels: tuple[str, str] = YES_NO
    yes: str = "yes"
    lenient_if_ambiguous: bool = False

    def instruction(self, sheet: Sheet) -> str:
        is_lenient = self.lenient_if_ambiguous and sheet.sample.is_ambiguous
        note = [prompt("ambiguous")] if is_lenient else []
        return " ".join([prompt(self.name), *note, _shape(self.labels)])

    def schema(self, sheet: Sheet, shared: dict[str, Schema]) -> Schema:
        return record(reason=TEXT, verdict=one_of(*self.labels))

    def parse(self, reply: Any, sheet: Sheet) -> Decision:
        return msgspec.convert(reply, Reasoned).among(self.labels).decision(self.yes)

    def findings(self, parsed: Decision, sheet: Sheet) -> dict[str, Any]:
        return {self.name: parsed}


@dataclass(frozen=True)
class Listing(Task):
    """The model lists things, such as a question's parts, and decides on each."""

    may_be_empty: bool = False

    def instruction(self, sheet: Sheet) -> str:
        return f"{prompt(self.name)} [{_shape(YES_NO, 'item')}]"

    def schema(self, sheet: Sheet, shared: dict[str, Schema]) -> Schema:
        item = record(item=TEXT, verdict=one_of(*YES_NO))
        return {"type": "array", "items": item} if self.may_be_empty else some(item)

    def parse(self, reply: Any, sheet: Sheet) -> tuple[Decision, ...]:
        items = msgspec.convert(reply, list[Item])
        if not items and not self.may_be_empty:
            raise ValueError("the list is empty")
        return tuple(dict.fromkeys(Decision(i.verdict == "yes", about=i.item) for i in items))

    def findings(self, parsed: tuple[Decision, ...], sheet: Sheet) -> dict[str, Any]:
        return {self.name: parsed}

    def reply_tokens(self, sheet: Sheet) -> int:
        return 100


@dataclass(frozen=True)
class ChunkRelevance(Task):
    by_chunk = True

    def instruction(self, sheet: Sheet) -> str:
        return f"{prompt(self.name)} {keyed_shape(sheet.chunk_ids, _shape(YES_NO))}"

    def schema(self, sheet: Sheet, shared: dict[str, Schema]) -> Schema:
        decision = define(shared, "decision", record(reason=TEXT, verdict=one_of(*YES_NO)))
        return record(**dict.fromkeys(sheet.chunk_ids, decision))

    def parse(self, reply: Any, sheet: Sheet) -> dict[str, Decision]:
        found = each(reply, sheet.chunk_ids, Reasoned)
        return {key: item.among(YES_NO).decision() for key, item in found.items()}

    def join(self, first: dict[str, Decision], second: dict[str, Decision]) -> dict[str, Decision]:
        # A chunk that was read in two parts helps if either does.
        return first | second | {key: item for key, item in first.items() if item.yes}

    def findings(self, parsed: dict[str, Decision], sheet: Sheet) -> dict[str, Any]:
        chunks = enumerate(sheet.sample.contexts or ())
        return {self.name: tuple(parsed[chunk_id(n)] if text.strip() else NO for n, text in chunks)}

    def reply_tokens(self, sheet: Sheet) -> int:
        return 25 * len(sheet.chunk_ids)


@dataclass(frozen=True)
class Picking(Task):
    """The model picks sentences of the chunks."""

    by_chunk = True

    def instruction(self, sheet: Sheet) -> str:
        return f'{prompt(self.name)} A list of ids, or ["none"].'

    def schema(self, sheet: Sheet, shared: dict[str, Schema]) -> Schema:
        return sentence_list(sheet, shared)

    def parse(self, reply: Any, sheet: Sheet) -> set[str]:
        return set(cited(msgspec.convert(reply, list[str]), sheet))

    def findings(self, parsed: set[str], sheet: Sheet) -> dict[str, Any]:
        return {self.name: tuple(Decision(key in parsed) for key in sheet.chunks)}

    def reply_tokens(self, sheet: Sheet) -> int:
        return 10 + len(sheet.chunks)


@dataclass(frozen=True)
class RubricRating(Task):
    rubric: Rubric

    @property
    def _labels(self) -> tuple[str | int, ...]:
        return RATINGS if self.rubric.levels else YES_NO

    def instruction(self, sheet: Sheet) -> str:
        criteria = Template(prompt("rubric")).substitute(criteria=self.rubric.criteria)
        levels = [f"{level}: {text}" for level, text in self.rubric.levels]
        return "\n".join([criteria, *levels, _shape(self._labels)])

    def schema(self, sheet: Sheet, shared: dict[str, Schema]) -> Schema:
        kind = "integer" if self.rubric.levels else "string"
        return record(reason=TEXT, verdict={"type": kind, "enum": list(self._labels)})

    def parse(self, reply: Any, sheet: Sheet) -> Rating:
        rated = msgspec.convert(reply, Reasoned).among(self._labels)
        value = rated.verdict if isinstance(rated.verdict, int) else int(rated.verdict == "yes")
        return Rating(value, rated.reason or f"rated {rated.verdict}")

    def findings(self, parsed: Rating, sheet: Sheet) -> dict[str, Any]:
        return {"ratings": {self.rubric.name: parsed}}

    def reply_tokens(self, sheet: Sheet) -> int:
        return 70
