"""One run: its summary, its slices, and its report to download."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from ragauge.core.errors import InputError
from ragauge.core.results import MetricInfo
from ragauge.report.charts import histogram
from ragauge.report.export import export_run
from ragauge.report.overview import most_telling_first, overview_of
from ragauge.runs.loading import stored_run
from ragauge.stats.intervals import Estimate, Floats, Ints, estimate
from ragauge.store.database import Store
from ragauge.store.run_browsing import Columns
from ragauge.store.run_columns import CAUSE, FACET, FAILED, SCORE
from ragauge.store.runs import RunRecords
from ragauge.web.pages.rendering import not_found, page, parameters, render, store_of

DOWNLOADS = ("html", "xlsx", "csv", "jsonl", "md")
FAILING_ROWS_READ = 100
MOST_SLICES = 20
USUAL_FACETS = ("scenario", "persona")


class OpenRun:
    """A stored run, to be read by row or by column."""

    def __init__(self, store: Store, reference: str) -> None:
        records = RunRecords(store)
        if (stored := records.find(reference)) is None:
            raise not_found(f'The store has no run "{reference}".')
        self.stored, self.run = stored, stored_run(records, stored)
        self.columns = Columns(store, stored.key)

    @classmethod
    def of(cls, request: Request) -> "OpenRun":
        return cls(store_of(request), request.path_params["run"])

    def scores(self, metric: str) -> Floats:
        if metric not in self.run.info.metrics:
            raise InputError(f'{self.run.name} has no metric "{metric}".')
        return self.columns.numbers(SCORE + metric)

    @cached_property
    def groups(self) -> Ints | None:
        """Numbered from 0, a row with no group having its own. `None` if no row has one."""
        names = self.columns.texts(FACET + "group")
        if not any(names):
            return None
        first: dict[str, int] = {}
        return np.array(
            [first.setdefault(name, at) if name else at for at, name in enumerate(names)]
        )


class SliceQuery(Struct):
    by: str | None = None
    metric: str | None = None


class Slice(NamedTuple):
    """The rows that share a column's value. `means` lacks a metric that scored none of them."""

    value: str
    rows: int
    failing: int
    means: dict[str, Estimate]


def show_run(request: Request) -> Response:
    opened = OpenRun.of(request)
    run, metrics = opened.run, opened.run.info.metrics
    scores = {name: opened.scores(name) for name in run.summary}
    failed = np.flatnonzero(np.any([values == FAILED for values in scores.values()], axis=0))
    failing = run.results_at(failed[:FAILING_ROWS_READ].tolist())
    return render(
        request,
        "run.html",
        opened=opened,
        overview=overview_of(run, failing.values()),
        histograms={name: histogram(values, metrics[name]) for name, values in scores.items()},
    )


def show_slices(request: Request) -> Response:
    opened, query = OpenRun.of(request), parameters(request.query_params, SliceQuery)
    metrics, facets = opened.run.info.metrics, opened.columns.facet_names()
    by = query.by or next((name for name in (*USUAL_FACETS, *facets) if name in facets), None)
    if by and by not in facets:
        raise InputError(f'{opened.run.name} has no column "{by}" to slice by.')
    usual = next(iter(most_telling_first(metrics)), None)
    metric = query.metric if query.metric in metrics else usual
    values = opened.columns.texts(FACET + by) if by else []
    slices = _slices(opened, values)
    return render(
        request,
        "slices.html",
        opened=opened,
        facets=facets,
        by=by,
        metric=metric,
        slices=slices,
        reach=[bound for each in slices for bound in each.means.get(metric or "", ())],
        distinct=len(set(values)),
    )


def download_run(request: Request) -> Response:
    run, kind = OpenRun.of(request).run, request.path_params["kind"]
    if kind not in DOWNLOADS:
        raise not_found(f"A run can be downloaded as {', '.join(DOWNLOADS)}.")
    folder = TemporaryDirectory()
    export_run(run, path := Path(folder.name, f"run.{kind}"))
    return FileResponse(
        path, filename=f"{run.id}.{kind}", background=BackgroundTask(folder.cleanup)
    )


def _slices(opened: OpenRun, values: list[str]) -> list[Slice]:
    largest = {value: at for at, (value, _) in enumerate(Counter(values).most_common(MOST_SLICES))}
    codes = np.array([largest.get(value, -1) for value in values])
    has_cause = np.array(opened.columns.texts(CAUSE), dtype=object) != ""
    metrics = {name: (opened.scores(name), info) for name, info in opened.run.info.metrics.items()}
    slices = []
    for value, code in largest.items():
        rows = np.flatnonzero(codes == code)
        groups = opened.groups
        if groups is not None:
            groups = np.unique(groups[rows], return_inverse=True)[1]
        means = {
            name: mean
            for name, (scores, info) in metrics.items()
            if (mean := _mean(scores[rows], groups, info))
        }
        slices.append(Slice(value, len(rows), int(has_cause[rows].sum()), means))
    return slices


def _mean(scores: Floats, groups: Ints | None, info: MetricInfo) -> Estimate | None:
    scored = np.isfinite(scores)
    if not scored.any():
        return None
    return estimate(scores[scored], None if groups is None else groups[scored], info.low, info.high)


routes = [
    page("/runs/{run}", show_run),
    page("/runs/{run}/slices", show_slices),
    page("/runs/{run}/download/{kind}", download_run),
]
