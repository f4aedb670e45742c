"""The JSON API under /api/v1/, and /metrics."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ragauge.core.errors import InputError, StoreError
from ragauge.monitor.details import load_trace
from ragauge.monitor.golden import golden_runs
from ragauge.monitor.measures import known_labels, series, summarize_traffic
from ragauge.monitor.options import parse_moment
from ragauge.monitor.service import Monitor
from ragauge.store.rollups import DAY
from ragauge.store.trace_records import DEFAULT_PROJECT, TraceSummary
from ragauge.store.trace_search import TraceFilter, search_traces
from ragauge.store.traces import TraceRecords
from ragauge.tracing.otlp_reading import TooLarge
from ragauge.tracing.votes import make_feedback
from ragauge.web.bodies import read_body

T = TypeVar("T")
Given = dict[str, Any]
MAX_BODY = 2**20
_LISTS = ("by", "flags")
_DEFAULT_SPANS = {"5m": DAY, "hour": 7 * DAY, "day": 30 * DAY, "month": 365 * DAY}


class _Slice(Struct, forbid_unknown_fields=True):
    since: float | None = None
    until: float | None = None
    by: tuple[str, ...] = ()
    project: str | None = None
    model: str | None = None
    version: str | None = None


class _Vote(Struct, forbid_unknown_fields=True):
    trace_id: str
    thumbs: str | bool | None = None
    success: bool | None = None
    comment: str | None = None
    user: str | None = None


class _Pin(Struct, forbid_unknown_fields=True):
    rule: str
    project: str = DEFAULT_PROJECT
    value: float | None = None


def summary(monitor: Monitor, given: Given) -> Any:
    figures = summarize_traffic(monitor.store, **msgspec.structs.asdict(_read(given, _Slice)))
    latest = {
        name: {
            "run": runs[0].info.id,
            "time": runs[0].info.created,
            "scores": runs[0].outcome.metrics,
        }
        for name, runs in golden_runs(monitor.store, monitor.options.golden).items()
    }
    return {**figures, "golden": latest, "scoring": monitor.scoring.status(time.time())}


def measures(monitor: Monitor, given: Given) -> Any:
    step = given.pop("step", "day")
    wanted = _read(given, _Slice)
    wanted.until = wanted.until or time.time()
    if wanted.since is None:
        wanted.since = max(wanted.until - _DEFAULT_SPANS.get(step, DAY), 0)
    return {
        "step": step,
        "points": series(monitor.store, step=step, **msgspec.structs.asdict(wanted)),
    }


def labels(monitor: Monitor, given: Given) -> Any:
    return known_labels(monitor.store)


def traces(monitor: Monitor, given: Given) -> Any:
    cursor, limit = given.pop("cursor", None), _read(given.pop("limit", 50), int)
    page = search_traces(monitor.store, _read(given, TraceFilter), cursor, limit)
    return {"traces": [_brief(each) for each in page.traces], "cursor": page.cursor}


def trace(monitor: Monitor, given: Given) -> Any:
    if (found := load_trace(monitor.store, given["trace_id"])) is None:
        raise HTTPException(404, "No trace has this id.")
    return {
        **_brief(found.summary),
        "sample": found.sample.to_record(),
        "gaps": found.gaps,
        "scores": found.scores,
        "judge": found.result and found.result.judge,
        "unscored_because": found.unscored_because,
        "feedback": found.feedback,
        "spans": [msgspec.structs.asdict(view.span) | view.outline() for view in found.spans],
    }


def feedback(monitor: Monitor, given: Given) -> Any:
    vote = make_feedback(*msgspec.structs.astuple(_read(given, _Vote)))
    TraceRecords(monitor.store).add_feedback(vote)
    return vote


def alerts(monitor: Monitor, given: Given) -> Any:
    records = monitor.alerts.records
    return {"alerts": records.states(), "history": records.history()}


def check_alerts(monitor: Monitor, given: Given) -> Any:
    monitor.alerts.evaluate(time.time())
    return alerts(monitor, given)


def send_test_alert(monitor: Monitor, given: Given) -> Any:
    errors = monitor.alerts.send_test()
    return {"sent": not any(errors.values()), "errors": {k: e for k, e in errors.items() if e}}


def pin(monitor: Monitor, given: Given) -> Any:
    wanted = _read(given, _Pin)
    return {"baseline": monitor.alerts.pin(wanted.rule, wanted.project, wanted.value)}


def unpin(monitor: Monitor, given: Given) -> Any:
    wanted = _read(given, _Pin)
    monitor.alerts.unpin(wanted.rule, wanted.project)
    return {"baseline": None}


def prometheus(request: Request) -> Response:
    from ragauge.monitor.prometheus import CONTENT_TYPE, exposition

    try:
        return Response(exposition(request.app.state.monitor), media_type=CONTENT_TYPE)
    except StoreError as error:
        return Response(str(error), 503, media_type="text/plain")


def routes() -> list[Route]:
    table = (
        ("GET", "summary", summary),
        ("GET", "measures", measures),
        ("GET", "labels", labels),
        ("GET", "traces", traces),
        ("GET", "traces/{trace_id}", trace),
        ("POST", "feedback", feedback),
        ("GET", "alerts", alerts),
        ("POST", "alerts/check", check_alerts),
        ("POST", "alerts/test", send_test_alert),
        ("POST", "alerts/pin", pin),
        ("POST", "alerts/unpin", unpin),
    )
    found = [
        Route(f"/api/v1/{path}", _endpoint(call), methods=[verb]) for verb, path, call in table
    ]
    return [*found, Route("/metrics", prometheus)]


def _endpoint(call: Callable[[Monitor, Given], Any]) -> Callable[[Request], Any]:
    async def respond(request: Request) -> Response:
        try:
            given = (
                await _body(request) if request.method == "POST" else _query(request.query_params)
            )
            monitor = request.app.state.monitor
            return _json(await run_in_threadpool(call, monitor, given | request.path_params))
        except HTTPException as error:
            return _json({"error": error.detail}, error.status_code)
        except InputError as error:
            return _json({"error": str(error)}, 413 if isinstance(error, TooLarge) else 400)
        except StoreError as error:
            return _json({"error": str(error)}, 503)

    return respond


async def _body(request: Request) -> Given:
    body = await read_body(request, MAX_BODY)
    try:
        return msgspec.json.decode(body or b"{}", type=Given)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body should be a JSON object: {error}") from error


def _query(parameters: QueryParams) -> Given:
    given: Given = {name: text.replace("\0", "") for name, text in parameters.items() if text}
    for name in given:
        if name in ("since", "until"):
            given[name] = parse_moment(given[name], time.time())
        elif name in _LISTS:
            given[name] = ",".join(parameters.getlist(name)).split(",")
    return given


def _read(given: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The request cannot be read: {error}") from error


def _brief(found: TraceSummary) -> dict[str, Any]:
    fields = msgspec.structs.asdict(found)
    del fields["inline_scores"], fields["online_scores"]
    return {**fields, "scores": found.scores}


def _json(document: Any, status: int = 200) -> Response:
    return Response(
        msgspec.json.encode(document, enc_hook=str), status, media_type="application/json"
    )
