import base64
import gzip
import re
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from ragauge.core.errors import StoreError
from ragauge.monitor import intake
from ragauge.store.traces import TraceRecords
from ragauge.tracing.otlp_writing import encode_request
from ragauge.web import otlp
from tests.server.sending import PROTOBUF, eventually, send
from tests.tracing.spans import TRACE, query, span


def counts(client):
    summary = client.get("/api/v1/summary").json()
    return summary["traces"], summary["spans"]


def json_request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}], "unknownField": 1}]}


def test_protobuf_keeps_every_part_of_a_span(any_store, serve):
    attributes = {
        "s": "",
        "z": "nul\0",
        "i": -3,
        "f": 0.5,
        "b": False,
        "l": [1, []],
        "m": {"k": "v"},
    }
    sent = span(2, None, attributes, 1, error="broke", remote_parent=True, resource={"a": "b"})
    response = send(serve(any_store), [sent])
    assert (response.status_code, response.content) == (200, b"")
    assert TraceRecords(any_store).spans(TRACE) == [sent]


@pytest.mark.parametrize(
    ("write_id", "code"),
    [
        (str.upper, 2),
        (lambda id_: base64.b64encode(bytes.fromhex(id_)).decode(), "STATUS_CODE_ERROR"),
    ],
)
def test_json_ids_numbers_and_enums(store, serve, write_id, code):
    given = {
        "traceId": write_id(TRACE),
        "spanId": write_id("00000000000000ab"),
        "parentSpanId": "",
        "startTimeUnixNano": "1800000000000000001",
        "endTimeUnixNano": 1800000001000000001,
        "status": {"code": code},
        "attributes": [
            {"key": "count", "value": {"intValue": "0"}},
            {"key": "list", "value": {"arrayValue": {"values": [{"doubleValue": 1}]}}},
        ],
    }
    response = serve(store).post("/v1/traces", json=json_request(given))
    assert (response.status_code, response.json()) == (200, {})
    (stored,) = TraceRecords(store).spans(TRACE)
    assert (stored.span_id, stored.parent_id, stored.error) == ("00000000000000ab", None, "error")
    assert (stored.start_ns, stored.seconds) == (1800000000000000001, 1)
    assert stored.attributes == {"count": 0, "list": [1.0]}


def test_bad_requests_get_their_own_status(store, serve, monkeypatch):
    monkeypatch.setattr(otlp, "MAX_BODY", 2000)
    client, good = serve(store), encode_request([span(1)])
    as_json = {"content-type": "application/json"}
    zipped = PROTOBUF | {"content-encoding": "gzip"}
    cases = [
        (b"", PROTOBUF, 200),
        (gzip.compress(good), zipped, 200),
        (zlib.compress(good), PROTOBUF | {"content-encoding": "deflate"}, 200),
        (b"\xff\xff", PROTOBUF, 400),
        (b'{"resourceSpans": 3}', as_json, 400),
        (b'{"resource_spans": [{}]}', as_json, 400),
        (good, zipped, 400),
        (gzip.compress(good)[:-9], zipped, 400),
        (bytes(2001), PROTOBUF, 413),
        (iter([bytes(1500)] * 2), PROTOBUF, 413),
        (gzip.compress(bytes(2001)), zipped, 413),
        (good, {"content-type": "text/plain"}, 415),
        (good, PROTOBUF | {"content-encoding": "br"}, 415),
    ]
    answers = [client.post("/v1/traces", content=body, headers=sent) for body, sent, _ in cases]
    assert [answer.status_code for answer in answers] == [status for *_, status in cases]
    assert answers[3].content.startswith(b"\x08\x03\x12")  # google.rpc.Status, INVALID_ARGUMENT
    assert counts(client) == (1, 1)


def test_spans_without_ids_or_room_are_reported_and_the_rest_kept(store, serve, monkeypatch):
    monkeypatch.setattr("ragauge.store.traces.MAX_TRACE_SPANS", 2)
    client = serve(store)
    response = send(client, [span(1), span(2), span(3), span(0), span(1, trace="00" * 16)])
    partial = ExportTraceServiceResponse.FromString(response.content).partial_success
    assert (response.status_code, partial.rejected_spans, counts(client)) == (200, 3, (1, 2))


def test_rival_senders_of_the_same_spans_store_them_once(any_store, serve):
    clients = [serve(any_store), serve(any_store)]
    spans = [each for _ in range(5) for each in query()]
    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(send, client, [each]) for each in spans for client in clients]
    assert {job.result().status_code for job in jobs} == {200}
    summary = clients[0].get("/api/v1/summary").json()
    assert [summary[name] for name in ("traces", "spans", "queries", "tokens")] == [5, 15, 5, 600]


def test_overload_and_a_broken_store_ask_for_a_retry(store, serve, monkeypatch):
    client, entered, gate = serve(store), threading.Event(), threading.Event()

    def stuck_then_full(*_):
        entered.set()
        gate.wait()
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(intake, "record_spans", stuck_then_full)
        patch.setattr(intake, "MAX_WAITING_BYTES", len(encode_request([span(1)])) + 1)
        first = pool.submit(send, client, [span(1)])
        entered.wait()
        second = send(client, [span(2)])
        gate.set()
        assert (first.result().status_code, second.status_code) == (503, 429)
        assert second.headers["retry-after"] == "1"
    assert send(client, [span(1)]).status_code == 200


def test_no_acknowledged_span_is_lost_to_a_kill(any_store):
    command = [sys.executable, "-m", "ragauge", "serve", "--port", "0", "--share", "0"]
    acknowledged = []

    def load(url):
        with httpx2.Client(base_url=url) as client, suppress(httpx2.TransportError):
            while send(client, spans := query()).status_code == 200:
                acknowledged.append(spans)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+\d", server.stderr.readline())[0]
            (sender := threading.Thread(target=load, args=[url])).start()
            eventually(lambda: len(acknowledged) >= 20)
        finally:
            server.kill()
    sender.join()
    records = TraceRecords(any_store)
    assert all(len(records.spans(spans[0].trace_id)) == 3 for spans in acknowledged)
