"""The way into both review queues."""

from collections import Counter
from functools import lru_cache

from starlette.requests import Request
from starlette.responses import Response

from ragauge.datasets.versions import Datasets
from ragauge.store.database import Store
from ragauge.store.datasets import Version
from ragauge.store.labels import LabelRecords
from ragauge.store.runs import RunRecords
from ragauge.web.pages.datasets import review_of
from ragauge.web.pages.labelling import labelled_metrics
from ragauge.web.pages.rendering import page, render, store_of

RUNS_OFFERED = 20


def list_queues(request: Request) -> Response:
    store = store_of(request)
    answers = []
    for run in RunRecords(store).newest(RUNS_OFFERED):
        if run.status == "finished" and (metrics := labelled_metrics(run)):
            labels = LabelRecords(store, run.key).all()
            metric = labels[-1].metric if labels else metrics[0]
            labelled = {label.position for label in labels if label.metric == metric}
            answers.append((run, metric, len(labelled)))
    questions = [(version, _reviews(store, version)) for version in Datasets(store).newest()]
    return render(request, "review.html", questions=questions, answers=answers)


@lru_cache(maxsize=256)
def _reviews(store: Store, version: Version) -> Counter[str]:
    return Counter(map(review_of, Datasets(store).samples(version)))


routes = [page("/review", list_queues)]
