"""Finding production traces, and one trace's spans, scores and feedback."""

import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Literal

from msgspec import Struct
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from ragauge.core.errors import InputError
from ragauge.core.metric_names import is_metric_name
from ragauge.core.results import MetricInfo, Result
from ragauge.datasets.candidates import from_trace
from ragauge.datasets.versions import Datasets
from ragauge.metrics.catalogue import resolve_metrics
from ragauge.monitor.details import TraceDetail, load_trace
from ragauge.monitor.measures import known_labels
from ragauge.monitor.options import parse_moment
from ragauge.report.charts import Scale
from ragauge.report.overview import most_telling_first
from ragauge.store.trace_search import TraceFilter, search_traces
from ragauge.store.traces import TraceRecords
from ragauge.tracing.votes import make_feedback
from ragauge.web.pages.rendering import (
    Pager,
    action,
    address,
    go_to,
    not_found,
    page,
    parameters,
    render,
    store_of,
)
from ragauge.web.pages.reviewers import reviewer_of

METRICS_LISTED = 3
USUAL_DATASET = "production"


class TraceQuery(Struct):
    """`since` and `until` are dates, seconds since 1970, or a time ago such as `24h`."""

    search: str | None = None
    project: str | None = None
    model: str | None = None
    version: str | None = None
    session: str | None = None
    flag: str | None = None
    metric: str | None = None
    below: float | None = None
    slower_than: float | None = None
    since: str | None = None
    until: str | None = None
    cursor: str | None = None

    def as_filter(self) -> TraceFilter:
        now = time.time()
        return TraceFilter(
            text=self.search,
            project=self.project,
            model=self.model,
            version=self.version,
            session=self.session,
            since=parse_moment(self.since, now) if self.since else None,
            until=parse_moment(self.until, now) if self.until else None,
            slower_than=self.slower_than,
            flags=(self.flag,) if self.flag else (),
            metric=self.metric,
            below=self.metric_limit,
        )

    @property
    def metric_limit(self) -> float | None:
        """Choosing a metric alone finds the traces that fall short of a full score."""
        return None if not self.metric else 1 if self.below is None else self.below


class SpanQuery(Struct):
    span: str | None = None
    added: str | None = None
    page: int | None = None


class Vote(Struct):
    thumbs: Literal["up", "down"] | None = None
    comment: str | None = None


def list_traces(request: Request) -> Response:
    store, query = store_of(request), parameters(request.query_params, TraceQuery)
    found = search_traces(store, query.as_filter(), query.cursor)
    scored = most_telling_first(name for trace in found.traces for name in trace.scores)
    metrics = [*dict.fromkeys(filter(None, (query.metric, *scored)))][:METRICS_LISTED]
    return render(
        request,
        "traces.html",
        query=query,
        is_filtered=query != TraceQuery(),
        found=found,
        labels=known_labels(store),
        metrics=metrics,
        binary={name for name, info in _metric_infos(metrics).items() if info.binary},
        origin=str(request.base_url),
    )


def show_trace(request: Request) -> Response:
    trace, query = trace_of(request), parameters(request.query_params, SpanQuery)
    spans = [view.span for view in trace.spans]
    asked = (view for view in trace.spans if view.span.span_id == query.span)
    telling = (view for view in trace.spans if view.input or view.output or view.span.error)
    judged, names = trace.result, [each.name for each in Datasets(store_of(request)).newest()]
    return render(
        request,
        "trace.html",
        trace=trace,
        result=Result(
            trace.sample,
            trace.scores,
            judged.cause if judged else None,
            None,
            judged.judging if judged else None,
        ),
        datasets=names,
        usual_dataset=names[0] if len(names) == 1 else USUAL_DATASET,
        added=query.added if query.added in names else None,
        metrics=_metric_infos(trace.scores),
        chosen=next(chain(asked, telling, trace.spans)),
        pager=Pager.nearest(query.page or 1, len(spans)),
        timeline=Scale(min(s.start_ns for s in spans), max(s.end_ns for s in spans)),
    )


def add_feedback(request: Request, form: FormData) -> Response:
    trace_id, vote = trace_of(request).summary.trace_id, parameters(form, Vote)
    given = make_feedback(trace_id, vote.thumbs, None, vote.comment, reviewer_of(request))
    TraceRecords(store_of(request)).add_feedback(given)
    return go_to(address("traces", trace_id) + "#feedback")


def add_to_dataset(request: Request, form: FormData) -> Response:
    store, trace_id = store_of(request), trace_of(request).summary.trace_id
    name = str(form.get("dataset") or USUAL_DATASET).strip()
    Datasets(store).add_new(name, [from_trace(store, trace_id)], f"from trace {trace_id}")
    return go_to(address("traces", trace_id, added=name))


def _metric_infos(names: Iterable[str]) -> dict[str, MetricInfo]:
    """Only built-in metrics are looked up: a name in a trace must never cause an import."""
    infos = {}
    for name in filter(is_metric_name, names):
        with suppress(InputError):  # its parameters may be in the app's config alone
            infos[name] = resolve_metrics([name])[0].info
    return infos


def trace_of(request: Request) -> TraceDetail:
    trace_id = request.path_params["trace"]
    if (trace := load_trace(store_of(request), trace_id)) is None:
        raise not_found(f'The store has no trace "{trace_id}". It may have gone elsewhere.')
    return trace


routes = [
    page("/traces", list_traces),
    page("/traces/{trace}", show_trace),
    action("/traces/{trace}/feedback", add_feedback),
    action("/traces/{trace}/keep", add_to_dataset),
]
