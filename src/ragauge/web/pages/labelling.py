"""Labelling a run's answers, drawn at random and with the judge's verdict hidden."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from ragauge.core.errors import InputError
from ragauge.core.results import Result
from ragauge.report.charts import Plot, Point, Scale, Series, plot
from ragauge.report.display import counted, figure, interval
from ragauge.report.marking import mark_row
from ragauge.runs.calibration import Corrected
from ragauge.runs.calibration.labels import Labels, correct, predictions_of
from ragauge.runs.calibration.queue import LabelQueue
from ragauge.store.labels import Label
from ragauge.store.run_columns import PROBABILITY
from ragauge.store.runs import StoredRun
from ragauge.web.pages.rendering import action, address, go_to, page, parameters, render, store_of
from ragauge.web.pages.reviewers import reviewer_of, signing_reviewer
from ragauge.web.pages.run import OpenRun

CHART_POINTS = 10


class Prompt(NamedTuple):
    """What a person is asked, and whether they need the reference to answer."""

    question: str
    shows_reference: bool = False


PROMPTS = {
    "grounded": Prompt("Do the chunks support everything that the answer says?"),
    "correct": Prompt("Does the answer give the reference's answer?", True),
    "answer_relevance": Prompt("Does the answer address the question?"),
    "faithfulness": Prompt("How much of the answer do the chunks support?"),
    "completeness": Prompt("How much of the reference does the answer cover?", True),
    "context_relevance": Prompt("How many of the chunks help to answer the question?"),
    "context_recall": Prompt("How much of the reference do the chunks hold?", True),
    "answerability": Prompt("Are the chunks enough to answer the question?"),
    "conciseness": Prompt("How much of the answer bears on the question?"),
    "self_contained": Prompt("Can the question be told from the answer alone?"),
    "declined": Prompt("Does the answer decline, and assert nothing?"),
}


class Decision(Struct):
    position: int
    value: float


def labelled_metrics(run: StoredRun) -> list[str]:
    """The judged metrics that a person can check, the most useful first."""
    names = [
        name
        for name, info in run.info.metrics.items()
        if info.judged and math.isfinite(info.high - info.low)
        if name in PROMPTS or info.binary or (info.low, info.high) == (1, 5)
        if name in run.outcome.metrics and run.outcome.metrics[name].scored
    ]
    return [*(name for name in PROMPTS if name in names), *(n for n in names if n not in PROMPTS)]


class _Labelling:
    def __init__(self, request: Request) -> None:
        self.opened = opened = OpenRun.of(request)
        self.metrics = labelled_metrics(opened.stored)
        self.metric = request.query_params.get("metric") or next(iter(self.metrics), "grounded")
        if self.metric not in self.metrics:
            raise InputError(f"{opened.run.name} has no {self.metric} scores to check with labels.")
        self.info, self.scores = opened.run.info.metrics[self.metric], opened.scores(self.metric)
        chances = opened.columns.numbers(PROBABILITY + self.metric)
        self.predictions = predictions_of(self.scores, chances)
        store = store_of(request)
        self.queue = LabelQueue(store, opened.stored, self.metric, self.predictions, opened.groups)
        self.address = address("review", "answers", opened.run.id, metric=self.metric)

    def history(self, labels: list[Label]) -> list[Corrected]:
        """The corrected mean as it stood at a few moments, ending with the present."""
        counts = np.unique(np.linspace(1, len(labels), CHART_POINTS).round()) if labels else ()
        so_far = (Labels.from_queue(labels[: int(count)]) for count in counts)
        found = (correct(self.info, self.predictions, each, self.opened.groups) for each in so_far)
        return [each for each in found if each]

    def agreed(self, labels: Labels) -> int:
        judge = self.scores[labels.positions] >= (self.info.low + self.info.high) / 2
        return int((judge == (labels.values >= 0.5)).sum())

    def chart(self, history: list[Corrected]) -> Plot:
        points = [Point(c.labels, c.mean, c.low, c.high, _in_words(c)) for c in history]
        last = max(history[-1].labels, 2)
        ticks = [(count, counted(count, "label")) for count in (1, last)]
        series = [Series("Corrected", points, "band")]
        return plot(
            series, Scale(1, last), ticks, y_spans=(self.info.low, self.info.high), y_steps=2
        )


def show_answer(request: Request) -> Response:
    task, reviewer = _Labelling(request), reviewer_of(request)
    run, labels = task.opened.run, task.queue.labels()
    position = task.queue.next_row(reviewer) if reviewer else None
    # Only the sample goes to the page, so that no verdict can show.
    sample = None if position is None else run.results_at([position])[position].sample
    history, by_row = task.history(labels), Labels.from_queue(labels)
    usual = f"Is {task.metric} true of this answer?" if task.info.binary else f"Rate {task.metric}."
    return render(
        request,
        "labelling.html",
        run=run,
        metric=task.metric,
        metrics=task.metrics,
        prompt=PROMPTS.get(task.metric, Prompt(usual, True)),
        reviewer=reviewer,
        position=position,
        sample=sample,
        chunks=sample and mark_row(Result(sample, {})).chunks,
        labelled=len(by_row),
        agreed=task.agreed(by_row),
        own=[label for label in labels if label.reviewer == reviewer],
        corrected=history[-1] if history else None,
        plot=task.chart(history) if history else None,
    )


def add_label(request: Request, form: FormData) -> Response:
    task, decision = _Labelling(request), parameters(form, Decision)
    task.queue.add(decision.position, decision.value, signing_reviewer(request))
    return go_to(task.address)


def undo_label(request: Request, form: FormData) -> Response:
    task = _Labelling(request)
    task.queue.undo(signing_reviewer(request))
    return go_to(task.address)


def _in_words(corrected: Corrected) -> str:
    bounds = interval(corrected.low, corrected.high)
    return f"{counted(corrected.labels, 'label')}: {figure(corrected.mean)} ({bounds})"


routes = [
    page("/review/answers/{run}", show_answer),
    action("/review/answers/{run}/label", add_label),
    action("/review/answers/{run}/undo", undo_label),
]
