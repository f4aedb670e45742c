"""Sending spans to a server, and waiting for what it does in the background."""

import time

from ragauge.tracing.otlp_writing import encode_request

PROTOBUF = {"content-type": "application/x-protobuf"}


def send(client, spans, **headers):
    return client.post("/v1/traces", content=encode_request(spans), headers=PROTOBUF | headers)


def eventually(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found
