"""Fits the heads that judge correctness and relevance."""

from collections.abc import Iterator
from pathlib import Path

from ragauge.judges.local.heads import Head
from ragauge.judges.local.kit import Kit
from training.answers import relevance
from training.answers.correctness import correctness_examples
from training.answers.recipes import ENGLISH, MULTILINGUAL
from training.examples import Example
from training.fitting import fit_head

MULTILINGUAL_SHARE = 0.15
"""Its heads have few weights, and so need few of the public rows."""


def fit_answer_heads(kit: Kit, data: Path, share: float = 1.0) -> dict[str, Head]:
    """The multilingual heads are fitted on English too, and read no English-only feature."""
    recipes = MULTILINGUAL if kit.is_multilingual else ENGLISH
    share *= MULTILINGUAL_SHARE if kit.is_multilingual else 1
    return {
        name: fit_head(f"{kit.name} {name}", recipes[name], examples)
        for name, examples in _gather(kit, data, share)
    }


def _gather(kit: Kit, data: Path, share: float) -> Iterator[tuple[str, list[Example]]]:
    yield "passage", list(relevance.passage_examples(kit, data, share))
    answers = list(relevance.answer_examples(kit, data, share))
    yield "answer", [example for example in answers if not example.features["bare"]]
    yield "bare answer", [example for example in answers if example.features["bare"]]
    yield "part", [example for example in answers if example.source != "public"]
    yield "claim", list(relevance.claim_examples(kit, data, share))
    yield "self-contained", list(relevance.self_contained_examples(kit, data, share))
    yield "answerable", list(relevance.answerable_examples(kit, data, share))
    yield "correct", list(correctness_examples(kit, data, share))
