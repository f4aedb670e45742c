"""OTLP/HTTP at /v1/traces. A 200 is sent only once the spans are on disk."""

import asyncio

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from ragauge.core.errors import InputError, StoreError
from ragauge.monitor.intake import Intake, Overloaded, Receipt
from ragauge.store.traces import MAX_TRACE_SPANS
from ragauge.tracing.otlp_reading import Batch, TooLarge, decode_json, decode_protobuf
from ragauge.web.bodies import ENCODINGS, decompressed, read_body

MAX_BODY = 64 * 2**20
PROTOBUF, JSON = "application/x-protobuf", "application/json"
_DECODERS = {PROTOBUF: decode_protobuf, "application/protobuf": decode_protobuf, JSON: decode_json}
_RPC_CODES = {400: 3, 413: 8, 415: 3, 429: 8, 503: 14}


async def export_traces(request: Request) -> Response:
    intake: Intake = request.app.state.monitor.intake
    media = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if media not in _DECODERS or encoding not in ENCODINGS:
        response = _failure(415, f"Send {PROTOBUF} or {JSON}, plain, gzip or deflate.", media)
    else:
        try:
            response = _success(await _take(request, intake, media, encoding), media)
        except (InputError, ClientDisconnect) as error:
            response = _failure(413 if isinstance(error, TooLarge) else 400, str(error), media)
        except Overloaded:
            response = _failure(429, "The server is overloaded. Send it again shortly.", media)
        except StoreError:
            response = _failure(
                503, "The store cannot be written. The server's log says why.", media
            )
    intake.responses[response.status_code] += 1
    return response


async def _take(request: Request, intake: Intake, media: str, encoding: str) -> Receipt:
    held = 0

    def hold(size: int) -> None:
        nonlocal held
        held += size
        intake.hold(size)

    try:
        body = await read_body(request, MAX_BODY, hold)
        is_plain = encoding == "identity"

        def decode() -> Batch:
            return _DECODERS[media](body if is_plain else decompressed(body, MAX_BODY))

        # What is written together is bounded by size, and text can shrink a thousandfold.
        weight = len(body) if is_plain else len(body) * 100
        return await asyncio.wrap_future(intake.submit(weight, decode))
    finally:
        intake.release(held)


def _success(receipt: Receipt, media: str) -> Response:
    causes = {
        "lack a valid trace id or span id": receipt.invalid,
        f"are past the {MAX_TRACE_SPANS:,} that one trace may have": receipt.surplus,
    }
    message = "; ".join(f"{count} spans {cause}" for cause, count in causes.items() if count)
    if media == JSON:
        partial = {"rejectedSpans": str(sum(receipt)), "errorMessage": message}
        return JSONResponse({"partialSuccess": partial} if message else {})
    reply = ExportTraceServiceResponse()
    if message:
        reply.partial_success.rejected_spans = sum(receipt)
        reply.partial_success.error_message = message
    return Response(reply.SerializeToString(), media_type=media)


def _failure(status: int, message: str, media: str) -> Response:
    """The body is a google.rpc.Status."""
    headers = {"Retry-After": "1"} if status in (429, 503) else None
    if _DECODERS.get(media) is not decode_protobuf:
        return JSONResponse({"code": _RPC_CODES[status], "message": message}, status, headers)
    # That message has no package of its own here, and these two fields have its wire format.
    twin = ExportTracePartialSuccess(rejected_spans=_RPC_CODES[status], error_message=message)
    return Response(twin.SerializeToString(), status, headers, media)
