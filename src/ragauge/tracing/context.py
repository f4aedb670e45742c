"""Which span is current, in async code and across threads."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

if TYPE_CHECKING:
    from opentelemetry import trace as otel

    from ragauge.tracing.live import LiveSpan

CURRENT: ContextVar["LiveSpan | None"] = ContextVar("ragauge_span", default=None)
BRIDGED: dict[int, "LiveSpan"] = {}
"""The open spans of instrumentors that use our provider, by span id."""
_STARTED_UNDER: WeakKeyDictionary[threading.Thread, "LiveSpan"] = WeakKeyDictionary()


def current_span() -> "LiveSpan | None":
    """The innermost span of the calling code, if there is one."""
    if (span := CURRENT.get()) or not _STARTED_UNDER:
        return span
    # A worker thread can outlive the request that started it, and must not stay in its trace.
    starter = _STARTED_UNDER.get(threading.current_thread())
    return starter if starter and starter.is_open else None


def innermost(theirs: "otel.Span", ours: "LiveSpan | None") -> "LiveSpan | None":
    """Of OpenTelemetry's current span, if it is bridged, and ours: the one that began last."""
    bridged = BRIDGED.get(theirs.get_span_context().span_id) if BRIDGED else None
    return bridged if bridged and (ours is None or bridged.start_ns > ours.start_ns) else ours


def call_under(
    span: "LiveSpan | None", call: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    token = CURRENT.set(span)
    try:
        return call(*args, **kwargs)
    finally:
        CURRENT.reset(token)


@functools.cache
def follow_threads() -> None:
    """Hand the current span, and no other context, to new threads and to pools' tasks."""
    start = threading.Thread.start
    submit: Callable[..., Any] = ThreadPoolExecutor.submit
    in_submit = threading.local()

    @functools.wraps(start)
    def start_under_span(thread: threading.Thread) -> None:
        # A pool's own workers serve every request, so only their tasks get a span.
        if not getattr(in_submit, "active", False) and (span := current_span()):
            _STARTED_UNDER[thread] = span
        start(thread)

    @functools.wraps(submit)
    def submit_under_span(pool: Any, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if (span := current_span()) is None:
            return submit(pool, call, *args, **kwargs)
        in_submit.active = True
        try:
            return submit(pool, call_under, span, call, *args, **kwargs)
        finally:
            in_submit.active = False

    threading.Thread.start = start_under_span  # type: ignore[assignment,method-assign]
    ThreadPoolExecutor.submit = submit_under_span  # type: ignore[method-assign]
