"""Filling a store from the bundled example, by running the product on it."""

import random
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Unpack

from ragauge.core.loops import run_sync
from ragauge.core.sample import Sample
from ragauge.datasets.reading import open_data
from ragauge.datasets.versions import Datasets
from ragauge.example import FOLDER
from ragauge.monitor.scoring import score_waiting
from ragauge.runs.evaluate import evaluate
from ragauge.runs.options import Options, Progress
from ragauge.store.database import Store
from ragauge.store.rollups import DAY, HOUR
from ragauge.store.trace_records import Span
from ragauge.tracing.live import KINDS, Details, LiveSpan, Route
from ragauge.tracing.recording import record_spans
from ragauge.tracing.votes import feedback_span, make_feedback

DATASET = "handbook"
PROJECT = "quillbay"
CHARACTERS_A_TOKEN = 4
SHARE_THAT_VOTE = 0.3


class Release(NamedTuple):
    """A version of the example's system, live from `began` to `ended` seconds ago."""

    name: str
    answers: str
    model: str
    usual_seconds: float
    began: float
    ended: float
    rounds: int


RELEASES = (
    Release("v1", "answers.jsonl", "gpt-4o-mini", 0.9, 6 * DAY, 10 * HOUR, rounds=2),
    Release("v2", "answers-v2.jsonl", "gpt-4o", 2.4, 10 * HOUR, 0, rounds=1),
)


def fill(store: Store, progress: Progress) -> None:
    Datasets(store).save(DATASET, _samples("golden.jsonl"), "the bundled example")
    chance, now = random.Random(0), time.time()
    spans: list[Span] = []
    for release in RELEASES:
        options = Options(name=release.name, progress=progress)
        run_sync(evaluate(FOLDER / release.answers, options, store))
        spans += _traffic(release, _samples(release.answers), now, chance)
    record_spans(store, spans)
    score_waiting(store, on_scored=progress("Scoring traces", len({s.trace_id for s in spans})))


def _samples(name: str) -> list[Sample]:
    return list(open_data(FOLDER / name))


def _traffic(
    release: Release, samples: Sequence[Sample], now: float, chance: random.Random
) -> Iterator[Span]:
    asked = chance.sample(samples, len(samples)) * release.rounds
    for sample in asked:
        at = now - 60 - chance.uniform(release.ended, release.began)
        spans = _query(release, sample, at, release.usual_seconds * chance.lognormvariate(0, 0.25))
        yield from spans
        if chance.random() < SHARE_THAT_VOTE:
            vote = make_feedback(spans[0].trace_id, chance.random() < 0.8, None, None, None)
            yield feedback_span(vote, spans[0].resource)


def _query(release: Release, sample: Sample, at: float, seconds: float) -> list[Span]:
    """The spans that a traced app would send, had it given this answer at that time."""
    spans: list[Span] = []
    route = Route(spans.append, {"service.name": PROJECT, "service.version": release.name})
    root, chunks = LiveSpan("answer", KINDS["chain"], route), sample.contexts or ()
    prompt = "\n\n".join([*chunks, sample.question or ""])

    def child(name: str, kind: str) -> LiveSpan:
        return LiveSpan(name, KINDS[kind], route, root.trace_id, root.span_id)

    def end(
        span: LiveSpan, shares: tuple[float, float], inputs: object, **details: Unpack[Details]
    ) -> None:
        span.set(inputs=inputs, **details)
        span.end()
        spans[-1].start_ns, spans[-1].end_ns = (int((at + s * seconds) * 1e9) for s in shares)

    end(child("search", "retrieval"), (0.01, 0.16), sample.question, documents=chunks, k=4)
    end(
        child("write", "generation"),
        (0.17, 0.99),
        prompt,
        output=sample.answer,
        model=release.model,
        temperature=0,
        input_tokens=len(prompt) // CHARACTERS_A_TOKEN,
        output_tokens=len(sample.answer or "") // CHARACTERS_A_TOKEN,
    )
    end(root, (0, 1), sample.question, output=sample.answer)
    return spans
