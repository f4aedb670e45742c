"""Filling a store from the bundled example, by running the product on it."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from ragauge.core.loops import run_sync
from ragauge.datasets.reading import open_data
from ragauge.datasets.versions import Datasets
from ragauge.example import FOLDER
from ragauge.monitor.scoring import score_waiting
from ragauge.runs.evaluate import evaluate
from ragauge.runs.options import Options, Progress
from ragauge.runs.run import Run
from ragauge.runs.targets.base import Target
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store
from ragauge.store.rollups import DAY, HOUR
from ragauge.store.trace_records import Span
from ragauge.store.traces import TraceRecords
from ragauge.tracing.api import span
from ragauge.tracing.live import new_id
from ragauge.tracing.recording import record_spans
from ragauge.tracing.votes import feedback_span, make_feedback

DATASET = "handbook"
PROJECT = "quillbay"
CHARACTERS_A_TOKEN = 4
SHARE_THAT_VOTE, SHARE_THAT_APPROVE = 0.3, 0.8


class Release(NamedTuple):
    """A version of the example's system, live from `began` to `ended` seconds ago."""

    name: str
    answers: str
    model: str
    usual_seconds: float
    began: float
    ended: float
    rounds: int


# The second is better and slower, which gives the comparison a trade-off and the monitor an alert.
RELEASES = (
    Release("v1", "answers.jsonl", "gpt-4o-mini", 0.4, 6.5 * DAY, HOUR, rounds=6),
    Release("v2", "answers-v2.jsonl", "gpt-4o", 1.1, 0.8 * HOUR, 60, rounds=1),
)


def fill(store: Store, progress: Progress) -> None:
    Datasets(store).save(DATASET, open_data(FOLDER / "golden.jsonl"), "the bundled example")
    chance = random.Random(0)
    runs = []
    for release in RELEASES:
        target = Target(system=_system(release, chance), concurrency=64)
        options = Options(name=release.name, target=target, progress=progress)
        runs.append(run_sync(evaluate(DATASET, options, store)))
    spans = [
        each
        for release, run in zip(RELEASES, runs, strict=True)
        for each in _traffic(store, release, run, chance)
    ]
    record_spans(store, spans)
    advance = progress("Scoring traces", len({each.trace_id for each in spans}))
    score_waiting(store, cache=StoredCache(store), on_scored=advance)


def _system(release: Release, chance: random.Random) -> Callable[[str], Awaitable[Any]]:
    """A traced app that gives the example's answers, and takes a while over them."""
    recorded = {sample.question: sample for sample in open_data(FOLDER / release.answers)}

    async def answer(question: str) -> dict[str, Any]:
        chunks, text = recorded[question].contexts or (), recorded[question].answer or ""
        with span("search", "retrieval", question, documents=chunks, k=len(chunks)):
            await asyncio.sleep(chance.uniform(0.04, 0.12))
        prompt = "\n\n".join([*chunks, question])
        with span("write", "generation", prompt, model=release.model, temperature=0) as writing:
            await asyncio.sleep(release.usual_seconds * chance.lognormvariate(0, 0.2))
            sent, written = (len(each) // CHARACTERS_A_TOKEN for each in (prompt, text))
            writing.set(output=text, input_tokens=sent, output_tokens=written)
        return {"answer": text, "contexts": chunks}

    answer.__module__, answer.__qualname__ = PROJECT, "answer"
    return answer


def _traffic(store: Store, release: Release, run: Run, chance: random.Random) -> Iterator[Span]:
    """The run's traces again, as if users had asked while the release was live."""
    records = TraceRecords(store)
    calls = [records.spans(call.trace_id or "") for row in run if (call := row.target_call)]
    resource = {"service.name": PROJECT, "service.version": release.name}
    for spans in filter(None, calls * release.rounds):
        trace_id, at = new_id(16), time.time() - chance.uniform(release.ended, release.began)
        shift = int(at * 1e9) - spans[0].start_ns
        for each in spans:
            times = {"start_ns": each.start_ns + shift, "end_ns": each.end_ns + shift}
            yield replace(each, trace_id=trace_id, resource=resource, **times)
        if chance.random() < SHARE_THAT_VOTE:
            vote = make_feedback(trace_id, chance.random() < SHARE_THAT_APPROVE)
            yield feedback_span(replace(vote, created=at + 30), resource)
