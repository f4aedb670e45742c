"""An LLM's choice between two runs' answers, asked in both orders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ragauge.core.cache import Cache
from ragauge.core.errors import InputError
from ragauge.core.results import Result
from ragauge.core.sample import Sample
from ragauge.judges.prompts import prompt
from ragauge.models.chat import ChatClient, LlmOptions, ReplyFailed
from ragauge.runs.compare import direction
from ragauge.runs.compare.records import Choice, Comparison, Preference
from ragauge.runs.concurrency import map_in_order
from ragauge.runs.options import Progress, no_progress
from ragauge.runs.pairing import Pairing
from ragauge.runs.table import Table
from ragauge.stats.intervals import Ints

PAGE_PAIRS = 5000
GAINS = {"win": 1.0, "loss": -1.0, "tie": 0.0, "flipped": 0.0, "failed": np.nan}


class _Reply(Struct):
    reason: str
    winner: Literal["A", "B", "tie"]


async def with_preferences(
    comparison: Comparison,
    tables: Sequence[Table],
    judge: Sequence[str],
    cache: Cache,
    options: LlmOptions,
    limit: int | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """With a `limit`, that many pairs are drawn at random, the same ones each time."""
    if len(judge) != 1 or judge[0] == "local":
        raise InputError("--pairwise takes one LLM to choose: add --judge PROVIDER:MODEL.")
    contrasts = []
    for contrast, table in zip(comparison.comparisons, tables[1:], strict=True):
        async with aclosing(ChatClient(judge[0], cache, options)) as client:
            preference = await _preference(Pairing.of(tables[0], table), client, limit, progress)
        contrasts.append(replace(contrast, pairwise=preference))
    return replace(comparison, comparisons=tuple(contrasts))


async def _preference(
    pairing: Pairing, client: ChatClient, limit: int | None, progress: Progress
) -> Preference:
    pairs = np.sort(np.random.default_rng(0).permutation(len(pairing))[:limit])
    advance = progress("Choosing", len(pairs))

    async def choose(rows: tuple[Result, Result]) -> tuple[Choice, bool]:
        old, new = rows
        choice = await _choose(client, old, new)
        advance(1)
        return choice, len(new.sample.answer or "") > len(old.sample.answer or "")

    chosen = [
        each async for each in map_in_order(choose, _rows(pairing, pairs), client.concurrency)
    ]
    choices = [choice for choice, _ in chosen]
    counts = Counter(choice.outcome for choice in choices)
    gains = np.array([GAINS[choice.outcome] for choice in choices])
    to_longer = [
        is_longer == (c.outcome == "win") for c, is_longer in chosen if abs(GAINS[c.outcome]) == 1
    ]
    paired = pairing.test(gains, 1.0, pairs)
    low, high = ((bound + 1) / 2 for bound in paired.interval()) if paired else (None, None)
    return Preference(
        judge=client.name,
        wins=counts["win"],
        losses=counts["loss"],
        ties=counts["tie"] + counts["flipped"],
        flips=counts["flipped"],
        failed=counts["failed"],
        flip_rate=counts["flipped"] / paired.rows if paired else None,
        win_rate=(paired.mean + 1) / 2 if paired else None,
        low=low,
        high=high,
        longer_preferred=sum(to_longer) / len(to_longer) if to_longer else None,
        verdict=direction(paired, paired.p_value) if paired else "unclear",
        usage=client.usage,
        choices=tuple(choices),
    )


def _rows(pairing: Pairing, pairs: Ints) -> Iterator[tuple[Result, Result]]:
    for start in range(0, len(pairs), PAGE_PAIRS):
        page = pairs[start : start + PAGE_PAIRS]
        before, after = pairing.before[page].tolist(), pairing.after[page].tolist()
        old, new = pairing.baseline.run.results_at(before), pairing.run.run.results_at(after)
        yield from ((old[here], new[there]) for here, there in zip(before, after, strict=True))


async def _choose(client: ChatClient, old_row: Result, new_row: Result) -> Choice:
    old, new = old_row.sample, new_row.sample
    if old.answer is None or new.answer is None:
        return Choice(new.id, "failed", "a run has no answer for this row")
    if (old.answer, old.contexts) == (new.answer, new.contexts):
        return Choice(new.id, "tie", "the answers are the same")
    try:
        new_second = await client.ask(prompt("pairwise"), _material(new, old, new), _Reply)
        new_first = await client.ask(prompt("pairwise"), _material(new, new, old), _Reply)
    except ReplyFailed as error:
        return Choice(new.id, "failed", str(error))
    reason = new_second.value.reason
    match new_second.value.winner, new_first.value.winner:
        case "B", "A":
            return Choice(new.id, "win", reason)
        case "A", "B":
            return Choice(new.id, "loss", reason)
        case "tie", "tie":
            return Choice(new.id, "tie", reason)
    return Choice(new.id, "flipped", "the verdict changed with the order of the answers")


def _material(asked: Sample, first: Sample, second: Sample) -> str:
    """As JSON, so that no text can end its own field and pose as another."""

    def passages(sample: Sample) -> dict[str, Any]:
        return {"passages": [chunk.text for chunk in sample.contexts]} if sample.contexts else {}

    shared = first.contexts == second.contexts
    given = {
        "conversation": [turn._asdict() for turn in asked.history] or None,
        "question": asked.question,
        "reference": asked.references or None,
        "answerable": asked.answerable,
        **(passages(first) if shared else {}),
        "A": {**({} if shared else passages(first)), "answer": first.answer},
        "B": {**({} if shared else passages(second)), "answer": second.answer},
    }
    return msgspec.json.encode({k: v for k, v in given.items() if v is not None}).decode()
