"""Writes `sdk_requests.json`: what each platform's own SDK sends for one trace and one score.

uv venv sdks && uv pip install -p sdks opik langfuse 'langsmith[otel]'
sdks/bin/python tests/platforms/record_sdks.py
"""

import json
import os
import re
import uuid
from datetime import UTC, datetime
from importlib.metadata import version

from stand_in import ENVIRONMENTS, RECORDING, Platform

INCIDENTAL = re.compile(
    r"host|accept|content-(length|encoding)|connection|user-|x-(opik|fern)|.*-sdk-"
)


def opik():
    from opik import Opik

    client = Opik()
    trace = client.trace(name="row", input={"question": "Q"}, output={"answer": "A"})
    client.log_traces_feedback_scores(
        [{"id": trace.id, "name": "mrr", "value": 0.5, "reason": "R"}]
    )
    client.end()


def langfuse():
    from langfuse import Langfuse
    from opentelemetry.sdk.trace import TracerProvider

    client = Langfuse(tracer_provider=TracerProvider())
    with client.start_as_current_observation(name="row") as span:
        span.score_trace(name="mrr", value=0.5, comment="R", data_type="NUMERIC", score_id="1")
    client.shutdown()


def langsmith():
    from langsmith import Client
    from opentelemetry import trace

    client, run = Client(tracing_mode="otel"), uuid.uuid4()
    project = client.create_project("helpdesk", upsert=True)
    order = f"20270101T000000000000Z{run}"
    client.create_run(
        "row", {}, "chain", id=run, trace_id=run, dotted_order=order, end_time=datetime.now(UTC)
    )
    client.flush()
    Client(tracing_mode="langsmith", auto_batch_tracing=False).create_feedback(
        run, "mrr", score=0.5, comment="R", session_id=project.id, feedback_source_type="model"
    )
    trace.get_tracer_provider().force_flush()


def record(name):
    with Platform() as server:
        os.environ.update({k: v.format(url=server.url) for k, v in ENVIRONMENTS[name].items()})
        globals()[name]()
    requests = {}
    for sent in server.sent:
        headers = {k: v for k, v in sent.headers.items() if not INCIDENTAL.match(k)}
        body = sent.json if sent.body and "json" in headers.get("content-type", "") else None
        requests[f"{sent.method} {sent.path}"] = {"headers": headers, "body": body}
    return {"version": version(name), "requests": requests}


if __name__ == "__main__":
    os.environ.update(
        OPIK_SENTRY_ENABLE="false",
        OPIK_ANALYTICS_ENABLE="false",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
    )
    RECORDING.write_text(json.dumps({name: record(name) for name in ENVIRONMENTS}, indent=1) + "\n")
