"""Spans as an OTLP request, in protobuf."""

from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from ragauge import __version__
from ragauge.store.trace_records import Span

STATUS_OK, STATUS_ERROR = 1, 2
KIND_INTERNAL = 1
SAMPLED, KNOWS_PARENT, REMOTE_PARENT = 0x001, 0x100, 0x200


def encode_request(spans: Iterable[Span], resource: Mapping[str, Any] | None = None) -> bytes:
    """`resource` is added to each span's own."""
    request = ExportTraceServiceRequest()
    scopes: dict[str, Any] = {}
    for span in spans:
        if (key := repr(span.resource)) not in scopes:
            group = request.resource_spans.add()
            _put_attributes(group.resource.attributes, {**span.resource, **(resource or {})})
            scopes[key] = group.scope_spans.add(scope={"name": "ragauge", "version": __version__})
        _put_span(scopes[key].spans, span)
    return bytes(request.SerializeToString())


def rejected_count(body: bytes) -> int:
    try:
        return int(ExportTraceServiceResponse.FromString(body).partial_success.rejected_spans)
    except DecodeError:  # some services acknowledge in JSON, whatever they were sent
        return 0


def _put_span(spans: Any, span: Span) -> None:
    message = spans.add(
        trace_id=bytes.fromhex(span.trace_id),
        span_id=bytes.fromhex(span.span_id),
        parent_span_id=bytes.fromhex(span.parent_id or ""),
        name=span.name,
        kind=KIND_INTERNAL,
        flags=SAMPLED | KNOWS_PARENT | (REMOTE_PARENT if span.remote_parent else 0),
        start_time_unix_nano=span.start_ns,
        end_time_unix_nano=span.end_ns,
    )
    message.status.code = STATUS_ERROR if span.error else STATUS_OK
    message.status.message = span.error or ""
    _put_attributes(message.attributes, span.attributes)
    for event in span.events:
        added = message.events.add(name=event.name, time_unix_nano=event.time_ns)
        _put_attributes(added.attributes, event.attributes)


def _put_attributes(pairs: Any, attributes: Mapping[str, Any]) -> None:
    for key, value in attributes.items():
        _put_value(pairs.add(key=key).value, value)


def _put_value(target: Any, value: Any) -> None:
    if isinstance(value, str):
        target.string_value = value
    elif isinstance(value, bool):
        target.bool_value = value
    elif isinstance(value, int) and abs(value) < 2**63:
        target.int_value = value
    elif isinstance(value, float):
        target.double_value = value
    elif isinstance(value, Mapping):
        _put_attributes(target.kvlist_value.values, value)
    elif isinstance(value, list | tuple):
        target.array_value.SetInParent()
        for item in value:
            _put_value(target.array_value.values.add(), item)
    elif value is not None:
        target.string_value = str(value)
