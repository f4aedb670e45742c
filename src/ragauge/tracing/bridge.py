"""A private OpenTelemetry provider, through which instrumentors join ragauge's traces."""

from collections.abc import Callable
from typing import Any

from opentelemetry import trace as otel
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from ragauge.store.trace_records import Event, Span
from ragauge.tracing.context import BRIDGED, current_span, innermost
from ragauge.tracing.live import LiveSpan, Route, new_id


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

    def on_start(self, span: Any, parent_context: Context | None = None) -> None:
        trace_id = otel.format_trace_id(span.context.trace_id)
        parent = innermost(otel.get_current_span(parent_context), current_span())
        given_id = otel.format_span_id(span.parent.span_id) if span.parent else None
        if parent and parent.trace_id == trace_id:
            twin = LiveSpan(span.name, "", parent.route, trace_id, parent.span_id)
        else:
            is_remote = bool(span.parent and span.parent.is_remote)
            twin = LiveSpan(span.name, "", self._default_route(), trace_id, given_id, is_remote)
        twin.span_id = otel.format_span_id(span.context.span_id)
        BRIDGED[span.context.span_id] = twin

    def on_end(self, span: ReadableSpan) -> None:
        assert span.context
        twin = BRIDGED.pop(span.context.span_id)
        failed = span.status.status_code is otel.StatusCode.ERROR
        twin.route.send(
            Span(
                twin.trace_id,
                twin.span_id,
                span.name,
                span.start_time or 0,
                span.end_time or 0,
                twin.parent_id,
                twin.remote_parent,
                (span.status.description or "error") if failed else None,
                dict(span.attributes or {}),
                tuple(Event(e.name, e.timestamp, dict(e.attributes or {})) for e in span.events),
                twin.route.resource,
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
