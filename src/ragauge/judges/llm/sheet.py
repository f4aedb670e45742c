"""A row as the model reads it: one sentence a line, each behind an id that replies can cite.

No text of the row ever starts a line, so none can pose as a heading, an id or a task.
"""

import copy
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ragauge.core.sample import Sample
from ragauge.judges.references import closest_reference
from ragauge.text.sentences import Span, split_sentences

HISTORY_CHARACTERS = 12_000
"""Earlier turns only clarify the question, so the oldest are left out past this size."""

# Local servers read a chat template's markers even inside a message. A space disarms them.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜]|/?(?:s|think|start_of_turn|end_of_turn)>)|\[(?=/?INST\])")


class Line(NamedTuple):
    """A sentence. `shown` includes any bullet or number before it; `span` does not."""

    shown: str
    span: Span
    context: int


Lines = dict[str, Line]


class Sheet:
    """Ids depend on the row alone, so that the findings of separate requests join."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    @cached_property
    def chunks(self) -> Lines:
        return _numbered("S", self.sample.contexts or ())

    @cached_property
    def answer(self) -> Lines:
        return _numbered("A", [self.sample.answer or ""])

    @cached_property
    def reference(self) -> Lines:
        return _numbered("R", [closest_reference(self.sample)])

    @cached_property
    def chunk_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(chunk_id(line.context) for line in self.chunks.values()))

    def lines(self, part: str) -> Lines:
        return self.answer if part == "answer" else self.reference

    def showing(self, sentence_ids: Collection[str]) -> "Sheet":
        """The same row, with only these sentences of its chunks."""
        narrowed = copy.copy(self)
        wanted = set(sentence_ids)
        narrowed.chunks = {key: line for key, line in self.chunks.items() if key in wanted}
        vars(narrowed).pop("chunk_ids", None)
        return narrowed

    def render(self, parts: Collection[str], only: dict[str, Collection[str]]) -> str:
        """The named parts, those that requests share first. `only` limits a part to some ids."""
        sections = {
            "Earlier turns, to clarify the question": self._history()
            if "question" in parts
            else [],
            "Question": _labelled("Q", [self.sample.question or ""] if "question" in parts else []),
            "Chunks": (list(self._chunks()) or ["(none)"]) if "chunks" in parts else [],
        }
        for part in ("answer", "reference"):
            if part in parts:
                lines = self.lines(part)
                sections[part.title()] = [f"{k} {lines[k].shown}" for k in only.get(part, lines)]
        if "alternatives" in parts:
            chosen = closest_reference(self.sample)
            others = [text for text in self.sample.references if text != chosen]
            sections["Other acceptable answers"] = _labelled("O", others)
        return "\n".join(
            "\n".join([f"# {title}", *body]) for title, body in sections.items() if body
        )

    def _history(self) -> list[str]:
        turns: list[str] = []
        room = HISTORY_CHARACTERS
        for turn in reversed(self.sample.history):
            if room <= 0:
                break
            turns.append(f"{turn.role}: {turn.content[-room:]}")
            room -= len(turns[-1])
        return _labelled("H", reversed(turns))

    def _chunks(self) -> Iterator[str]:
        for context, lines in groupby(self.chunks.items(), lambda item: item[1].context):
            source = (self.sample.contexts or ())[context].source
            yield f"## {chunk_id(context)}" + (f", from {_one_line(source)}" if source else "")
            yield from (f"{key} {line.shown}" for key, line in lines)


def chunk_id(context: int) -> str:
    return f"C{context + 1}"


def _numbered(letter: str, texts: Iterable[str]) -> Lines:
    lines = (line for context, text in enumerate(texts) for line in _lines(str(text), context))
    return {f"{letter}{number}": line for number, line in enumerate(lines, 1)}


def _lines(text: str, context: int) -> Iterator[Line]:
    if not text.strip():
        return
    spans = split_sentences(text) or [Span(text, 0, len(text))]
    start = 0
    for span in spans:
        end = len(text) if span is spans[-1] else span.end
        yield Line(_one_line(text[start:end]), span, context)
        start = end


def _labelled(letter: str, texts: Iterable[str]) -> list[str]:
    return [f"{letter} {line}" for text in texts if (line := _one_line(text))]


def _one_line(text: str) -> str:
    return _CONTROL_TOKEN.sub(r"\g<0> ", " ".join(text.split()))
