"""The model-written facts in facts.txt."""

import re
from dataclasses import dataclass
from pathlib import Path

_CHOICE = re.compile(r"\[([^\]/]+)/([^\]]+)\]")
_REPLY = re.compile(r" \((Yes|No)\)$")


@dataclass(frozen=True)
class Wordings:
    """One answer, from the document's own sentence down to a bare fragment."""

    written: str
    reworded: str
    leaning: str
    bare: str

    @property
    def sentences(self) -> tuple[str, ...]:
        return self.written, self.reworded, self.leaning

    @property
    def all(self) -> tuple[str, ...]:
        return *self.sentences, self.bare


@dataclass(frozen=True)
class Fact:
    question: str
    right: Wordings
    wrong: Wordings


def read_facts() -> list[list[Fact]]:
    """By organisation."""
    blocks = Path(__file__).with_name("facts.txt").read_text(encoding="utf-8").split("\n\n")[1:]
    return [[_fact(line) for line in block.strip().splitlines()] for block in blocks]


def _fact(line: str) -> Fact:
    question, *sentences = line.split(" | ")
    reply, choice = _REPLY.search(question), _CHOICE.search(sentences[0])
    assert choice, line
    bare = choice.groups()
    if reply:
        bare = ("Yes.", "No.") if reply[1] == "Yes" else ("No.", "Yes.")
    right, wrong = (
        Wordings(*(_CHOICE.sub(rf"\{side + 1}", text) for text in sentences), bare[side])
        for side in (0, 1)
    )
    return Fact(_REPLY.sub("", question), right, wrong)
