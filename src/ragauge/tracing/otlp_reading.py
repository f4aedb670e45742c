"""An OTLP request, in protobuf or JSON, as spans."""

import base64
import binascii
import re
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec
from google.protobuf.message import DecodeError
from msgspec import Struct
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from ragauge.core.errors import InputError
from ragauge.store.trace_records import Event, Span
from ragauge.tracing.otlp_writing import REMOTE_PARENT, STATUS_ERROR

MAX_SPANS = 100_000
MAX_JSON_OBJECTS = 4_000_000
MAX_NESTING = 30
LAST_NANOSECOND = 2**63
_HEX = re.compile(r"[0-9a-fA-F]*")


class TooLarge(InputError):
    """The request holds more than one may."""


class Batch(NamedTuple):
    """`invalid` counts the spans that were left out, for want of usable ids."""

    spans: list[Span]
    invalid: int


# These have the field names of the protobuf messages, so that one reader serves both encodings.
class _Message(Struct, rename="camel", gc=False):
    pass


class _Array(_Message):
    values: list["_Value"] = []


class _Pairs(_Message):
    values: list["_Pair"] = []


class _Value(_Message):
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: int | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: _Array | None = None
    kvlist_value: _Pairs | None = None


class _Pair(_Message):
    key: str = ""
    value: _Value | None = None


class _Event(_Message):
    name: str = ""
    time_unix_nano: int = 0
    attributes: list[_Pair] | None = None


class _Status(_Message):
    code: int | str = 0
    message: str | None = None


class _Span(_Message):
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    name: str = ""
    flags: int = 0
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    attributes: list[_Pair] | None = None
    events: list[_Event] | None = None
    status: _Status | None = None


class _Scope(_Message):
    spans: list[_Span] = []


class _Resource(_Message):
    attributes: list[_Pair] | None = None


class _Group(_Message):
    resource: _Resource | None = None
    scope_spans: list[_Scope] = []


class _Request(_Message):
    resource_spans: list[_Group] = []
    misspelt: Any = msgspec.field(default=None, name="resource_spans")


_JSON = msgspec.json.Decoder(_Request | list[_Request], strict=False)


def decode_protobuf(body: bytes) -> Batch:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError as error:
        raise InputError(f"The body is no OTLP trace request in protobuf: {error}") from error
    return _read(request.resource_spans, _protobuf_attributes, lambda raw, _: raw.hex())


def decode_json(body: bytes) -> Batch:
    """Read one request, or a list of them, as files of saved traces hold."""
    if body.count(b"{") > MAX_JSON_OBJECTS:
        raise TooLarge(f"A request holds at most {MAX_JSON_OBJECTS:,} JSON objects.")
    try:
        decoded = _JSON.decode(body.removeprefix(b"\xef\xbb\xbf") or b"{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is no OTLP trace request in JSON: {error}") from error
    requests = decoded if isinstance(decoded, list) else [decoded]
    if any(request.misspelt for request in requests):
        raise InputError('OTLP JSON has lowerCamelCase keys: write "resourceSpans".')
    groups = [group for request in requests for group in request.resource_spans]
    return _read(groups, _json_attributes, _json_id)


def _read(
    groups: Any, attributes: Callable[[Any], dict[str, Any]], hex_id: Callable[[Any, int], str]
) -> Batch:
    total = sum(len(scope.spans) for group in groups for scope in group.scope_spans)
    if total > MAX_SPANS:
        raise TooLarge(f"A request holds at most {MAX_SPANS:,} spans. Send smaller batches.")
    spans = []
    for group in groups:
        resource = attributes(group.resource.attributes) if group.resource is not None else {}
        for given in (span for scope in group.scope_spans for span in scope.spans):
            trace_id, span_id = hex_id(given.trace_id, 32), hex_id(given.span_id, 16)
            if not (_is_id(trace_id, 32) and _is_id(span_id, 16)):
                continue
            parent_id = hex_id(given.parent_span_id, 16)
            start, end = _time(given.start_time_unix_nano), _time(given.end_time_unix_nano)
            start = start or end or time.time_ns()
            events = given.events or ()
            spans.append(
                Span(
                    trace_id,
                    span_id,
                    given.name,
                    start,
                    max(start, end),
                    parent_id if _is_id(parent_id, 16) else None,
                    bool(given.flags & REMOTE_PARENT),
                    _error(given.status),
                    attributes(given.attributes),
                    tuple(
                        Event(e.name, e.time_unix_nano, attributes(e.attributes)) for e in events
                    ),
                    resource,
                )
            )
    return Batch(spans, total - len(spans))


def _is_id(text: str, length: int) -> bool:
    return len(text) == length and bool(text.strip("0"))


def _time(nanoseconds: int) -> int:
    return nanoseconds if 0 < nanoseconds < LAST_NANOSECOND else 0


def _error(status: Any) -> str | None:
    failed = status is not None and status.code in (STATUS_ERROR, "STATUS_CODE_ERROR")
    return (status.message or "error") if failed else None


def _json_id(text: str | None, length: int) -> str:
    if not text or (len(text) == length and _HEX.fullmatch(text)):
        return (text or "").lower()
    try:  # a stock protobuf library writes base64, against the specification
        return base64.b64decode(text, validate=True).hex()
    except (binascii.Error, ValueError):
        return ""


def _protobuf_attributes(pairs: Iterable[Any]) -> dict[str, Any]:
    return {
        pair.key: (value := pair.value).string_value or _protobuf_value(value) for pair in pairs
    }


def _protobuf_value(value: Any) -> Any:
    match held := value.WhichOneof("value"):
        case "array_value":
            return [_protobuf_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _protobuf_attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
    return held and getattr(value, held)


def _json_attributes(pairs: list[_Pair] | None, depth: int = MAX_NESTING) -> dict[str, Any]:
    return {pair.key: _json_value(pair.value, depth) for pair in pairs or ()}


def _json_value(value: _Value | None, depth: int) -> Any:
    if value is None or value.string_value is not None:
        return value and value.string_value
    if not depth:
        raise InputError(f"An attribute is nested more than {MAX_NESTING} deep.")
    if value.array_value is not None:
        return [_json_value(item, depth - 1) for item in value.array_value.values]
    if value.kvlist_value is not None:
        return _json_attributes(value.kvlist_value.values, depth - 1)
    scalars = (value.int_value, value.double_value, value.bool_value, value.bytes_value)
    return next((scalar for scalar in scalars if scalar is not None), None)
