import json
import re
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest

from ragauge import InputError, configure_tracing, feedback, flush, span
from ragauge.core.findings import Usage
from ragauge.monitor.details import load_trace
from ragauge.monitor.measures import summarize_traffic
from ragauge.store.scoring_queue import ScoringQueue
from ragauge.tracing import pipeline
from ragauge.tracing.api import dropped_spans
from ragauge.tracing.evaluation import RunTracer
from ragauge.tracing.otlp_reading import decode_protobuf
from tests.postgres import free_port
from tests.server.receiver import Receiver
from tests.tracing.spans import Collector


def ask(question="How long?"):
    with span("ask", inputs=question) as root:
        with span("search", "retrieval", question, documents=["Five days."], k=3):
            pass
        with span("write", "generation", model="m", input_tokens=9, output_tokens=2, cost=0.5):
            pass
        root.set(output="Five.")
    return root.trace_id


def run_app(code):
    command = [sys.executable, "-c", "import ragauge\n" + textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)


def test_spans_and_feedback_go_to_the_default_store(any_store):
    trace_id = ask()
    feedback(trace_id, thumbs=False, success=True, comment="Too short")
    assert flush()
    found = load_trace(any_store, trace_id)
    assert (found.summary.spans, found.summary.thumbs, found.summary.success) == (3, "down", True)
    assert (found.sample.answer, found.feedback[0].comment) == ("Five.", "Too short")


@pytest.mark.parametrize("given", [{}, {"thumbs": "sideways"}, {"success": "yes"}])
def test_bad_feedback_is_refused(given):
    with pytest.raises(InputError, match="Feedback"):
        feedback("ab" * 16, **given)


def test_a_burst_and_a_forked_child_are_flushed_at_exit(store):
    run_app("""
        import atexit, multiprocessing
        work = ragauge.trace(lambda n: n)
        atexit.register(work, "last words")
        work("before the fork")
        child = multiprocessing.get_context("fork").Process(target=work, args=["child"])
        child.start()
        child.join()
        for n in range(5000):
            work(n)
    """)
    assert summarize_traffic(store)["spans"] == 5003


def test_a_dead_endpoint_delays_the_exit_briefly_and_the_loss_is_reported():
    done = run_app(f"""
        from ragauge.tracing import pipeline
        pipeline.EXIT_GRACE = 0.2
        ragauge.configure_tracing(endpoint="http://127.0.0.1:{free_port()}")
        print(sum(ragauge.trace(abs)(-1) for _ in range(2500)))
    """)
    assert done.stdout == "2500\n"
    assert "dropped 2500 spans" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_full_queue_drops_and_counts_rather_than_waits(monkeypatch):
    class Stuck(Collector):
        entered, gate = threading.Event(), threading.Event()

        def export(self, spans):
            self.entered.set()
            self.gate.wait()
            return super().export(spans)

    monkeypatch.setattr(pipeline, "MAX_QUEUED", 4)
    configure_tracing(exporters=[stuck := Stuck()])
    span("first").end()
    stuck.entered.wait()
    for _ in range(10):
        span("more").end()
    assert not flush(timeout=0.01)
    stuck.gate.set()
    flush()
    assert (len(stuck.spans), dropped_spans()) == (5, 6)


def test_an_endpoint_gets_headers_and_resource_and_is_retried(monkeypatch):
    monkeypatch.setenv("RAGAUGE_TOKEN", "ours")
    with Receiver([503, 413]) as server:
        configure_tracing(
            endpoint=server.url, headers={"x-key": "k"}, project="shop", resource={"team": "a"}
        )
        ask()
        assert flush()
    assert {(call.path, call.headers["x-key"]) for call in server.calls} == {("/v1/traces", "k")}
    assert "authorization" not in server.calls[0].headers
    spans = [each for call in server.calls[2:] for each in decode_protobuf(call.body).spans]
    assert [each.name for each in spans] == ["search", "write", "ask"]
    assert spans[0].resource.items() >= {"service.name": "shop", "team": "a"}.items()
    assert not Path(".ragauge").exists()


def test_a_refusal_is_not_retried():
    with Receiver([401]) as server:
        configure_tracing(endpoint=server.url)
        span("one").end()
        assert not flush()
    assert (len(server.calls), dropped_spans()) == (1, 1)


def test_the_log_has_one_line_a_query():
    configure_tracing(log="logs/queries.jsonl")
    first, _ = ask("One?"), ask("Two?")
    feedback(first, thumbs="up")
    assert flush()
    one, two = map(json.loads, Path("logs/queries.jsonl").read_text().splitlines())
    assert (one["id"], one["question"], two["question"]) == (first, "One?", "Two?")
    assert (one["contexts"], one["answer"], one["trace"]["cost"]) == (["Five days."], "Five.", 0.5)
    assert one["trace"]["spans"][1]["k_asked"] == 3
    assert json.loads(Path("logs/queries.feedback.jsonl").read_text())["thumbs"] == "up"


def leak(secret):
    with (
        pytest.raises(KeyError),
        span("ask", inputs={secret: f"to\n{secret}"}, user=secret) as root,
    ):
        root.set(metadata={"card": 4111111111111111}, output=secret)
        span("search", "retrieval", documents=[{"text": secret, "source": secret}]).end()
        span("write", "generation", model="m").end()
        feedback(comment=secret)
        raise KeyError(secret)
    assert flush()


@pytest.mark.parametrize(
    "options",
    [
        {"redact": lambda text: re.sub(r"\bann@x\.org|\d{16}", "[private]", text)},
        {"redact": lambda text: 1 / 0},
        {"content": False},
    ],
)
def test_private_text_never_leaves(options):
    configure_tracing(exporters=[collector := Collector()], **options)
    leak("ann@x.org")
    assert len(collector.spans) == 4
    assert not re.search("ann@|41111111", repr(collector.spans))
    assert collector.spans[1].attributes["llm.model_name"] == "m"


def test_tracing_can_be_switched_off_and_a_bad_config_does_no_harm(monkeypatch, caplog):
    Path("ragauge.toml").write_text("[tracing]\nendpoint = 5")
    ask()
    assert "tracing is off" in caplog.text
    Path("ragauge.toml").unlink()
    monkeypatch.setenv("RAGAUGE_TRACING", "off")
    configure_tracing()
    ask()
    assert flush()
    assert not Path(".ragauge").exists()


def test_a_runs_calls_are_stored_apart_from_production(any_store):
    configure_tracing(exporters=[elsewhere := Collector()])
    with RunTracer(any_store, "run-1") as tracer:
        with tracer.span("target", inputs="How long?") as root:
            ask()
        assert tracer.usage(root) == Usage(1, 9, 2, 0.5)
    assert flush()
    summary = load_trace(any_store, root.trace_id).summary
    assert (summary.run_id, summary.spans, elsewhere.spans) == ("run-1", 4, [])
    assert summarize_traffic(any_store)["traces"] == ScoringQueue(any_store).waiting() == 0
