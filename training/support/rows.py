"""The labelled rows that the head is fitted on."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

PUBLIC_SETS = ("ragtruth", "clapnq", "expertqa", "summedits", "wice", "begin")


@dataclass(frozen=True)
class Row:
    """`faults` are the unsupported ranges of the answer, where they are known."""

    source: str
    group: str
    contexts: tuple[str, ...]
    answer: str
    faithful: bool
    question: str | None = None
    faults: tuple[tuple[int, int], ...] | None = None
    kind: str = ""


def read_public(data: Path, name: str) -> Iterator[Row]:
    with (data / "faithfulness" / "train" / f"{name}.jsonl").open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            spans = record.get("spans")
            yield Row(
                name,
                record["group"],
                tuple(record["contexts"]),
                record["answer"],
                bool(record["label"]),
                record.get("question"),
                None if spans is None else tuple((span["start"], span["end"]) for span in spans),
                record["task"],
            )


def joined(
    source: str,
    group: str,
    contexts: tuple[str, ...],
    question: str | None,
    sentences: Iterable[tuple[str, bool]],
    kind: str = "",
) -> Row:
    """A row whose answer is these sentences, each marked as supported or not."""
    answer, faults = "", []
    for sentence, is_supported in sentences:
        if not is_supported:
            faults.append((len(answer), len(answer) + len(sentence)))
        answer += f"{sentence} "
    return Row(source, group, contexts, answer.strip(), not faults, question, tuple(faults), kind)
