"""Tracing an app: `@trace`, `with span(...)`, and where the spans go."""

import functools
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Unpack, overload

from opentelemetry import trace as otel

from ragauge.core.errors import InputError, RagaugeError
from ragauge.tracing.context import current_span, follow_threads, innermost
from ragauge.tracing.decorator import wrap
from ragauge.tracing.live import KINDS, Details, LiveSpan, log
from ragauge.tracing.pipeline import Exporter
from ragauge.tracing.redaction import Redactor
from ragauge.tracing.setup import Tracing, TracingOptions, load_options
from ragauge.tracing.votes import feedback_span, make_feedback

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

    from ragauge.store.database import Store

F = TypeVar("F", bound=Callable[..., Any])
__all__ = [
    "configure_tracing",
    "current_span",
    "dropped_spans",
    "feedback",
    "flush",
    "span",
    "trace",
    "tracer_provider",
]

_tracing: Tracing | None = None
_configuring = threading.Lock()


def configure_tracing(
    *,
    store: "str | os.PathLike[str] | Store | None" = None,
    endpoint: str | None = None,
    headers: Mapping[str, str] | None = None,
    to: str | Sequence[str] | None = None,
    log: str | os.PathLike[str] | None = None,
    exporters: Sequence[Exporter] = (),
    project: str | None = None,
    version: str | None = None,
    resource: Mapping[str, str] | None = None,
    redact: Redactor | None = None,
    content: bool | None = None,
    threads: bool | None = None,
    enabled: bool | None = None,
) -> None:
    """Choose where spans go from now on. With no destination, they go to the local store.

    `endpoint` is an OTLP/HTTP server, `to` an outside platform such as "langfuse", and `log` a
    file that gets one JSON line a query. `redact` rewrites each piece of text before it leaves the
    process; `content=False` hides all of it.
    """
    global _tracing
    given = {
        "endpoint": endpoint,
        "headers": None if headers is None else dict(headers),
        "to": to,
        "log": log and os.fspath(log),
        "project": project,
        "version": version,
        "resource": resource and dict(resource),
        "content": content,
        "threads": threads,
        "enabled": enabled,
    }
    _tracing = Tracing(load_options(given), store, exporters, redact)


def span(
    name: str,
    kind: str = "chain",
    inputs: Any = None,
    metadata: Mapping[str, Any] | None = None,
    *,
    parent: LiveSpan | None = None,
    **details: Unpack[Details],
) -> LiveSpan:
    """A span for a `with` block, under the current one. Its `set` records the output and more."""
    opened = _open(str(name), _known_kind(kind), parent)
    opened.set(inputs=inputs, metadata=metadata, **details)
    return opened


@overload
def trace(function: F, /) -> F: ...
@overload
def trace(
    name: str | None = None,
    *,
    kind: str = "chain",
    metadata: Mapping[str, Any] | None = None,
    **details: Unpack[Details],
) -> Callable[[F], F]: ...
def trace(
    name: Any = None,
    *,
    kind: str = "chain",
    metadata: Mapping[str, Any] | None = None,
    **details: Unpack[Details],
) -> Any:
    """Record each call of a function, coroutine or generator, with its arguments and result."""

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        own_name = getattr(function, "__name__", type(function).__name__)
        label = name if isinstance(name, str) else own_name
        return wrap(function, lambda: span(label, kind, None, metadata, **details))

    return decorate(name) if callable(name) or isinstance(name, classmethod) else decorate


def feedback(
    trace_id: str | None = None,
    *,
    thumbs: Literal["up", "down"] | bool | None = None,
    success: bool | None = None,
    comment: str | None = None,
    user: str | None = None,
) -> None:
    """Record what a user made of an answer: of the current trace, unless another is named."""
    around = current_span()
    if trace_id is None and around is None:
        raise InputError("feedback() needs a trace id when it is called outside a span.")
    given = make_feedback(trace_id or (around and around.trace_id), thumbs, success, comment, user)
    route = around.route if around else current_tracing().route
    route.send(feedback_span(given, route.resource))


def flush(timeout: float = 30.0) -> bool:
    """Wait for the spans that have ended. True if all were delivered. An exit does this itself."""
    return _tracing is None or _tracing.flush(timeout)


def dropped_spans() -> int:
    """How many spans were lost since tracing was configured, summed over destinations."""
    return sum(pipeline.dropped for pipeline in _tracing.pipelines) if _tracing else 0


@functools.cache
def tracer_provider() -> "TracerProvider":
    """A provider to hand to an instrumentor, whose spans then go where ragauge's do."""
    from ragauge.tracing.bridge import make_provider

    return make_provider(lambda: current_tracing().route, flush)


def current_tracing() -> Tracing:
    global _tracing
    if _tracing is None:
        with _configuring:
            try:
                _tracing = _tracing or Tracing(load_options({}))
            except (RagaugeError, OSError) as error:
                log.warning("ragauge's tracing is off: %s", error)
                _tracing = Tracing(TracingOptions(enabled=False))
    return _tracing


def _open(name: str, kind: str, parent: LiveSpan | None) -> LiveSpan:
    tracing = current_tracing()
    if tracing.options.threads and tracing.options.enabled:
        follow_threads()
    if parent := parent or innermost(otel.get_current_span(), current_span()):
        return LiveSpan(name, kind, parent.route, parent.trace_id, parent.span_id)
    # The app's own OpenTelemetry context is read, so that ids match its traces, and never written.
    theirs = otel.get_current_span().get_span_context()
    if not theirs.is_valid:
        return LiveSpan(name, kind, tracing.route)
    trace_id, parent_id = otel.format_trace_id(theirs.trace_id), otel.format_span_id(theirs.span_id)
    return LiveSpan(name, kind, tracing.route, trace_id, parent_id, remote_parent=True)


@functools.lru_cache(maxsize=64)
def _known_kind(kind: str) -> str:
    known = KINDS.get(str(kind).lower(), str(kind).upper())
    if known not in KINDS.values():
        log.warning(
            "%r is no kind of span, and is read as chain. Kinds: %s", kind, ", ".join(KINDS)
        )
        return KINDS["chain"]
    return known
