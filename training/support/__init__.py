"""Fits the heads that judge whether the context supports a claim."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from ragauge.judges.local.heads import Head
from ragauge.judges.local.kit import Kit
from ragauge.judges.local.support.inspection import Inspection, inspect
from ragauge.judges.local.support.source import Source
from ragauge.judges.local.support.weighing import by_rule, read_signals
from ragauge.models.runtime.local_model import THREADS
from ragauge.text.claims import split_claims
from training.examples import Example
from training.fitting import fit_head
from training.support.corpus import SEED, gather_rows
from training.support.recipes import ENGLISH, MULTILINGUAL
from training.support.rows import Row

MULTILINGUAL_SHARE = 0.3
ROWS_AT_ONCE = 25 * THREADS


def fit_support_heads(kit: Kit, data: Path) -> dict[str, Head]:
    rows = gather_rows(data)
    if kit.is_multilingual:
        rows = Random(SEED).sample(rows, int(MULTILINGUAL_SHARE * len(rows)))
    examples = list(_examples(rows, kit))
    recipes = MULTILINGUAL if kit.is_multilingual else ENGLISH
    return {name: fit_head(f"{kit.name} {name}", recipes[name], examples) for name in recipes}


def _examples(rows: list[Row], kit: Kit) -> Iterator[Example]:
    for first in range(0, len(rows), ROWS_AT_ONCE):
        claims = [
            (number, row, *labelled)
            for number, row in enumerate(rows[first : first + ROWS_AT_ONCE], first)
            for labelled in _labelled_claims(row, kit)
        ]
        signals = read_signals([inspection for _, _, inspection, _ in claims], kit)
        for (number, row, _, label), read in zip(claims, signals, strict=True):
            bag = number if label is None else None
            label = row.faithful if label is None else label
            yield Example(row.source, row.group, label, read.features, read.states, bag)


def _labelled_claims(row: Row, kit: Kit) -> Iterator[tuple[Inspection, bool | None]]:
    """The claims that no rule settles. Those labelled None share the row's label."""
    question = row.question or ""
    source = Source(row.contexts, kit.embedder.embed if kit.is_multilingual else None)
    for each in inspect(split_claims(row.answer, question, row.contexts), source, question):
        if by_rule(each):
            continue
        if row.faults is None:
            yield each, None
        elif any(start < each.claim.end and each.claim.start < end for start, end in row.faults):
            # A made fault is marked as a sentence, which may have a true clause too.
            yield each, False if row.source == "ragtruth" else None
        elif row.source != "planted":  # its other claims are already there, in the original
            yield each, True
