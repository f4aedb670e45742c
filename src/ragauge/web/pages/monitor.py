"""Production over time: latency, cost, quality and errors, with the alerts and their history."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from ragauge.monitor.measures import (
    FAULTS,
    PERCENTILES,
    STEPS,
    known_labels,
    series,
    summarize_traffic,
    total_of,
)
from ragauge.monitor.options import parse_duration
from ragauge.report.charts import Plot, Point, Scale, Series, plot
from ragauge.report.display import duration, figure, interval, money, percent
from ragauge.report.overview import most_telling_first
from ragauge.store.alerts import AlertRecords
from ragauge.store.database import Store
from ragauge.web.pages.rendering import action, address, go_to, page, parameters, render, store_of

PERIODS = {"3h": "5m", "24h": "hour", "7d": "day", "30d": "day", "90d": "day"}
EVENTS_LISTED = 30
TICKS = 4


class MonitorQuery(Struct):
    period: Literal["3h", "24h", "7d", "30d", "90d"] | None = None
    project: str | None = None
    model: str | None = None
    version: str | None = None

    @property
    def labels(self) -> dict[str, Any]:
        return {"project": self.project, "model": self.model, "version": self.version}


class Baseline(Struct):
    rule: str
    pin: bool
    project: str = ""


class Chart(NamedTuple):
    title: str
    plot: Plot


class Timeline:
    """The steps of a period, and charts over them. A point leads to its traces."""

    def __init__(self, store: Store, period: str, query: MonitorQuery) -> None:
        self._labels, self.step = query.labels, PERIODS[period]
        self._length = STEPS[self.step]
        until = (int(time.time()) // self._length + 1) * self._length
        self.since = until - int(parse_duration(period))
        self._starts = range(self.since, until, self._length)
        found = series(store, self.since, until, self.step, **self._labels)
        self._figures = {figures["time"]: figures for figures in found}

    def charts(self, scores: list[str]) -> list[Chart]:
        latencies = [self._measure(f"p{p}", f"latency_p{p}", duration) for p in PERCENTILES]
        faults = [
            self._measure(fault.replace("_", " "), f"{fault}_rate", percent, flag=fault)
            for fault in FAULTS
        ]
        seen = [each for each in faults if any(point.y for point in each.points)] or faults[:1]
        title = "Errors and refusals" if len(seen) > 1 else f"{seen[0].name.capitalize()} rate"
        queries = self._measure("queries", "queries", "{:,}".format)._replace(shape="bars")
        cost = self._measure("cost", "known_cost", money)._replace(shape="bars")
        return [
            self._chart("Latency", latencies, duration),
            self._chart(title, seen, lambda share: f"{share * 100:g}%", 0.04),
            self._chart("Queries", [queries], "{:,.0f}".format, 4),
            self._chart("Cost", [cost], money, 0.0004),
            *(self._chart(name, [self._score(name)], "{:g}".format, 1) for name in scores),
        ]

    def _measure(self, name: str, key: str, words: Callable[[Any], str], **only: str) -> Series:
        def point(start: int) -> Point:
            if (value := self._figures.get(start, {}).get(key)) is None:
                return Point(start, None)
            label = f"{self._moment(start)}, {name}: {words(value)}"
            return Point(start, value, label=label, link=self._traces(start, **only))

        return Series(name, [*map(point, self._starts)], "band")

    def _score(self, name: str) -> Series:
        def point(start: int) -> Point:
            if not (score := self._figures.get(start, {}).get("scores", {}).get(name)):
                return Point(start, None)
            bounds = interval(score.low, score.high)
            label = f"{self._moment(start)}: {figure(score.mean)} ({bounds})"
            link = self._traces(start, metric=name)
            return Point(start, score.mean, score.low, score.high, label, link)

        return Series(name, [*map(point, self._starts)], "band")

    def _chart(
        self, title: str, drawn: list[Series], words: Callable[[float], str], top: float = 0
    ) -> Chart:
        starts, half = self._starts, self._length / 2
        ticks = [(start, self._moment(start)) for start in starts[:: -(len(starts) // TICKS + 1)]]
        scale = Scale(starts[0] - half, starts[-1] + half)
        return Chart(title, plot(drawn, scale, ticks, y_label=words, y_spans=(0, top)))

    def _moment(self, start: int) -> str:
        moment = datetime.fromtimestamp(start, UTC)
        return f"{moment.day} {moment:%b}" if self.step == "day" else f"{moment:%H:%M}"

    def _traces(self, start: int, **only: str) -> str:
        return address("traces", since=start, until=start + self._length, **self._labels, **only)


def show_monitor(request: Request) -> Response:
    store, query = store_of(request), parameters(request.query_params, MonitorQuery)
    period = query.period or _usual_period(store)
    timeline, alerts = Timeline(store, period, query), AlertRecords(store)
    totals = summarize_traffic(store, timeline.since, **query.labels)
    scores = most_telling_first(name for name, score in totals["scores"].items() if score.scored)
    return render(
        request,
        "monitor.html",
        query=query,
        period=period,
        step=timeline.step,
        labels=known_labels(store),
        totals=totals,
        scores=scores,
        charts=timeline.charts(scores) if totals["queries"] else [],
        alerts=alerts.states(),
        history=alerts.history(EVENTS_LISTED),
        scoring=request.app.state.monitor.scoring.status(time.time()),
        origin=str(request.base_url),
    )


def set_baseline(request: Request, form: FormData) -> Response:
    wanted, alerts = parameters(form, Baseline), request.app.state.monitor.alerts
    (alerts.pin if wanted.pin else alerts.unpin)(wanted.rule, wanted.project)
    return go_to("/monitor#alerts")


def _usual_period(store: Store) -> str:
    """The shortest period that holds all of the last 30 days' queries."""
    now = time.time()
    counts = {
        period: total_of(store, now - parse_duration(period), percentiles=False)["latency"].count
        for period in ("3h", "24h", "7d", "30d")
    }
    return next(period for period, count in counts.items() if count == counts["30d"])


routes = [page("/monitor", show_monitor), action("/monitor/baseline", set_baseline)]
