"""A private OpenTelemetry provider, through which instrumentors join ragauge's traces."""

from collections.abc import Callable
from typing import Any

from opentelemetry import trace as otel
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from ragauge.store.trace_records import Event, Span
from ragauge.tracing.context import current_span
from ragauge.tracing.live import Route, new_id


class _JoiningIds(IdGenerator):
    """A span with no OpenTelemetry parent takes the trace id of the current ragauge span."""

    def generate_span_id(self) -> int:
        return int(new_id(8), 16)

    def generate_trace_id(self) -> int:
        around = current_span()
        return int(around.trace_id if around else new_id(16), 16)


class _Forwarder(SpanProcessor):
    def __init__(self, default_route: Callable[[], Route], flush: Callable[[float], bool]) -> None:
        self._default_route, self._flush = default_route, flush
        self._open: dict[int, tuple[Route, str | None, bool]] = {}

    def on_start(self, span: Any, parent_context: Context | None = None) -> None:
        around, parent = current_span(), span.parent
        if around and around.trace_id != otel.format_trace_id(span.context.trace_id):
            around = None
        if parent and parent.span_id in self._open:
            place = self._open[parent.span_id][0], otel.format_span_id(parent.span_id), False
        elif around:
            place = around.route, around.span_id, False
        else:
            parent_id = otel.format_span_id(parent.span_id) if parent else None
            place = self._default_route(), parent_id, bool(parent)
        self._open[span.context.span_id] = place

    def on_end(self, span: ReadableSpan) -> None:
        assert span.context
        route, parent_id, remote_parent = self._open.pop(span.context.span_id)
        failed = span.status.status_code is otel.StatusCode.ERROR
        route.send(
            Span(
                otel.format_trace_id(span.context.trace_id),
                otel.format_span_id(span.context.span_id),
                span.name,
                span.start_time or 0,
                span.end_time or 0,
                parent_id,
                remote_parent,
                (span.status.description or "error") if failed else None,
                dict(span.attributes or {}),
                tuple(Event(e.name, e.timestamp, dict(e.attributes or {})) for e in span.events),
                route.resource,
            )
        )

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return self._flush(timeout_millis / 1000)


def make_provider(
    default_route: Callable[[], Route], flush: Callable[[float], bool]
) -> TracerProvider:
    # The SDK keeps 128 attributes a span by default, which loses every chunk past about 40.
    unlimited = SpanLimits.UNSET
    provider = TracerProvider(
        sampler=ALWAYS_ON,
        id_generator=_JoiningIds(),
        shutdown_on_exit=False,
        span_limits=SpanLimits(
            max_span_attributes=unlimited,
            max_events=unlimited,
            max_span_attribute_length=unlimited,
        ),
    )
    provider.add_span_processor(_Forwarder(default_route, flush))
    return provider
