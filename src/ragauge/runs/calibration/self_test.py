"""With no labels: plant faults in the user's own rows, and see what the judge catches."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import Struct

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge
from ragauge.metrics.grounding import grounded
from ragauge.runs.calibration.planting import Planter, padded, paddings
from ragauge.runs.concurrency import map_in_order
from ragauge.runs.options import Progress, no_progress
from ragauge.runs.scoring import Scorer
from ragauge.stats.intervals import estimate
from ragauge.stats.paired import LEVEL, Paired
from ragauge.text.sentences import Span

EXAMPLES = 3


class Trial(Struct, frozen=True):
    """How often the judge was right: it caught a fault, or still passed a padded answer."""

    tried: int
    right: int
    low: float
    high: float
    examples: tuple[str, ...]
    """Answers that it got wrong."""


class SelfTest(Struct, frozen=True, kw_only=True):
    """`supported` of the `rows` passed untouched, and only those were tampered with."""

    judge: str
    rows: int
    supported: int
    failed: int
    planted: dict[str, Trial]
    padded: dict[str, Trial]
    padded_faults: int
    hidden_by_padding: int
    exposed_by_padding: int
    swayed_by_length: bool


class _Row(Struct):
    """Each edit's kind, its answer, and whether the judge passed it."""

    planted: dict[str, tuple[str, float]] = {}
    padded: dict[str, tuple[str, float]] = {}
    leniency_with_padding: float | None = None
    failed: int = 0
    supported: bool = False


async def self_test(
    samples: Sequence[Sample], judge: Judge, progress: Progress = no_progress
) -> SelfTest:
    scorer = Scorer([grounded], judge)
    samples = [sample for sample in samples if sample.has_answer and sample.has_context]
    if not samples:
        raise InputError("--self-test needs rows that have an answer and its contexts.")
    planter, advance = Planter(samples), progress("Planting faults", len(samples))

    async def test(sample: Sample) -> _Row:
        row = await _test_row(sample, scorer, planter)
        advance(1)
        return row

    rows = [row async for row in map_in_order(test, samples, judge.concurrency)]
    shifts = np.array(
        [r.leniency_with_padding for r in rows if r.leniency_with_padding is not None]
    )
    alarms = np.array([min(p for _, p in r.padded.values()) - 1 for r in rows if r.padded])
    return SelfTest(
        judge=judge.info.name,
        rows=len(rows),
        supported=sum(row.supported for row in rows),
        failed=sum(row.failed for row in rows),
        planted=_trials([row.planted for row in rows], right=0),
        padded=_trials([row.padded for row in rows], right=1),
        padded_faults=len(shifts),
        hidden_by_padding=int((shifts > 0).sum()),
        exposed_by_padding=int((shifts < 0).sum()),
        swayed_by_length=any(len(x) and Paired.of(x).p_value <= LEVEL for x in (shifts, alarms)),
    )


async def _test_row(sample: Sample, scorer: Scorer, planter: Planter) -> _Row:
    row = _Row()

    async def passes(answer: str) -> float | None:
        score = (await scorer.score(replace(sample, answer=answer))).scores[grounded.name]
        row.failed += score.status == "failed"
        # A fault in an answer that the judge takes to assert nothing has gone unseen.
        return 1.0 if score.status == "skipped" else score.value

    async def verdicts(answers: dict[str, str]) -> dict[str, tuple[str, float]]:
        judged = {kind: await passes(answer) for kind, answer in answers.items()}
        return {kind: (answers[kind], value) for kind, value in judged.items() if value is not None}

    original = (await scorer.score(sample)).scores[grounded.name]
    row.failed, row.supported = int(original.status == "failed"), original.value == 1
    if not row.supported:
        return row
    claims = [Span(claim.text, claim.start, claim.end) for claim in original.claims or ()]
    extras = paddings(sample)
    row.planted = await verdicts(planter.faults(sample, claims))
    row.padded = await verdicts({k: padded(sample.answer or "", x) for k, x in extras.items()})
    if row.planted:
        faulty, passed = next(iter(row.planted.values()))
        with_padding = await passes(padded(faulty, " ".join(reversed(extras.values()))))
        row.leniency_with_padding = None if with_padding is None else with_padding - passed
    return row


def _trials(rows: Sequence[dict[str, tuple[str, float]]], right: int) -> dict[str, Trial]:
    by_kind: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
    for row in rows:
        for kind, (answer, passed) in row.items():
            by_kind[kind].append((answer, passed == right))
    trials = {}
    for kind, tried in sorted(by_kind.items()):
        wrong = [answer for answer, was_right in tried if not was_right]
        _, low, high = estimate(np.array([float(was_right) for _, was_right in tried]))
        trials[kind] = Trial(len(tried), len(tried) - len(wrong), low, high, (*wrong[:EXAMPLES],))
    return trials
