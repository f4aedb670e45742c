"""The list of runs, and each metric's trend across them."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from ragauge.core.results import MetricSummary
from ragauge.report.charts import Plot, Point, Scale, Series, plot
from ragauge.report.display import figure, interval, one_line
from ragauge.report.overview import most_telling_first
from ragauge.store.run_browsing import RunListing
from ragauge.store.runs import StoredRun
from ragauge.web.pages.rendering import address, page, parameters, render, store_of

RUNS_LISTED = 10
RUNS_IN_TREND = 30
METRICS_LISTED = 4


class ListQuery(Struct):
    search: str = ""
    before: Annotated[int, Meta(ge=1, lt=2**31)] | None = None


class Trend(NamedTuple):
    metric: str
    latest: MetricSummary
    plot: Plot


def list_runs(request: Request) -> Response:
    query = parameters(request.query_params, ListQuery)
    runs = RunListing(store_of(request)).matching(query.search, query.before, RUNS_IN_TREND)
    listed = runs[:RUNS_LISTED]
    finished = [run for run in reversed(runs) if run.status == "finished"]
    return render(
        request,
        "runs.html",
        query=query,
        runs=listed,
        has_older=len(runs) > len(listed),
        metrics=_metric_names(listed)[:METRICS_LISTED],
        trends=[_trend(name, finished) for name in _metric_names(finished[::-1])],
        in_trend=finished,
    )


def _metric_names(runs: list[StoredRun]) -> list[str]:
    return most_telling_first(
        name for run in runs for name, summary in run.outcome.metrics.items() if summary.scored
    )


def _trend(metric: str, runs: list[StoredRun]) -> Trend:
    scored = [
        (run.info, summary)
        for run in runs
        if (summary := run.outcome.metrics.get(metric)) and summary.scored
    ]
    points = [
        Point(
            place,
            summary.mean,
            summary.low,
            summary.high,
            f"{info.name}: {figure(summary.mean)} ({interval(summary.low, summary.high)})",
            address("runs", info.id),
        )
        for place, (info, summary) in enumerate(scored)
    ]
    last = len(scored) - 1
    ticks = [(place, one_line(scored[place][0].name, 13)) for place in {0, last}]
    margin = max(last * 0.12, 0.5)
    drawn = plot([Series(metric, points)], Scale(-margin, last + margin), ticks, y_steps=3)
    return Trend(metric, scored[-1][1], drawn)


routes = [page("/", list_runs), page("/runs", list_runs)]
