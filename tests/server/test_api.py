import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

import ragauge
from ragauge.monitor.details import load_trace
from tests.server.sending import eventually, send
from tests.tracing.spans import START, query


def test_summary_series_search_and_one_trace(any_store, serve):
    client = serve(any_store)
    slow = query(START + 86_400, question="Wo ist die STRASSE?", seconds=4, model="own")
    send(client, [*query(), *slow])

    summary = client.get("/api/v1/summary?by=model").json()
    assert (summary["traces"], summary["spans"], summary["cost"]) == (2, 6, None)
    costs = {group["model"]: group["cost"] for group in summary["groups"]}
    assert costs == {"gpt-4o-mini": pytest.approx(27e-6), "own": None}
    assert client.get("/api/v1/summary?until=2027-01-16").json()["traces"] == 1

    points = client.get("/api/v1/measures?since=2027-01-01&until=2027-02-01").json()["points"]
    assert [point["latency_p95"] for point in points] == pytest.approx([1, 4], rel=0.01)

    (found,) = client.get("/api/v1/traces?text=straße&slower_than=2").json()["traces"]
    whole = client.get(f"/api/v1/traces/{found['trace_id']}").json()
    assert whole["sample"]["contexts"] == ["Refunds take five days."]
    assert [each["kind"] for each in whole["spans"]] == ["chain", "retrieval", "generation"]


def test_bad_parameters_are_named(store, serve):
    client = serve(store)
    cases = {
        "summary?since=yesterday": "not a time",
        "summary?by=colour": "colour",
        "summary?projcet=a": "projcet",
        "measures?step=5m&since=0": "2,000 points",
        "traces?flags=eror": "error, timeout",
        "traces?cursor=x": "cursor",
        "traces?below=0.5": "metric",
        "traces?limit=many": "int",
    }
    for path, words in cases.items():
        response = client.get(f"/api/v1/{path}")
        assert (response.status_code, words in response.json()["error"]) == (400, True), path
    assert client.get("/api/v1/traces/none").status_code == 404
    for body in (b"[", b"{}", b'{"trace_id": "7", "thumbs": "up"}'):
        assert client.post("/api/v1/feedback", content=body).status_code == 400
    assert client.post("/api/v1/alerts/test").status_code == 400


def test_feedback_may_come_first_and_the_latest_stands(any_store, serve):
    client, spans = serve(any_store), query()
    vote = {"trace_id": spans[0].trace_id}
    client.post("/api/v1/feedback", json=vote | {"thumbs": "up", "success": False})
    send(client, spans)
    assert client.get("/api/v1/summary").json()["thumbs_up_rate"] == 1
    client.post("/api/v1/feedback", json=vote | {"thumbs": "down", "comment": "Wrong\0"})
    summary = client.get("/api/v1/summary").json()
    assert (summary["thumbs"], summary["thumbs_up_rate"], summary["task_success_rate"]) == (1, 0, 0)


def test_metrics_hold_traffic_quality_and_the_golden_run(any_store, serve):
    rows = [{"answer": "a", "reference": "a"}, {"answer": "b", "reference": "a"}]
    ragauge.evaluate(rows, metrics=["exact_match"], name="nightly", store=any_store.location)
    client, now = serve(any_store), time.time() - 10
    odd = 'a "b"\\\n'
    send(client, query(now, version=odd, scores={"own@1": 0.25}, chunks=()))
    found = {
        (sample.name.removeprefix("ragauge_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    model = "gpt-4o-mini"
    assert found["spans_total", "shop"] == 4
    assert found["score", "own@1", model, "shop", odd, "7d"] == 0.25
    assert found["tokens_total", "output", model, "shop", odd] == 20
    assert found["faults_total", "empty_retrieval", model, "shop", odd] == 1
    assert found["latency_seconds_bucket", "0.5", model, "shop", "total", odd] == 0
    assert found["latency_seconds_bucket", "0.5", model, "shop", "retrieval", odd] == 1
    assert found["golden_score", "exact_match", "nightly"] == 0.5
    golden = client.get("/api/v1/summary").json()["golden"]
    assert golden["nightly"]["scores"]["exact_match"]["mean"] == 0.5


def test_the_sdk_sends_to_a_server_that_scores_with_the_local_judge(store, serve, monkeypatch):
    client = serve(store, share=1, token="secret", metrics=("faithfulness",))
    monkeypatch.setenv("RAGAUGE_TOKEN", "secret")
    monkeypatch.setattr("ragauge.tracing.api._tracing", None)
    ragauge.configure_tracing(endpoint=client.url)
    with ragauge.span("ask", inputs="How long do refunds take?") as root:
        ragauge.span("search", "retrieval", documents=["Refunds take five days."]).end()
        root.set(output="Refunds take five days. Shipping to Mars costs 90 euros.")
        ragauge.feedback(thumbs="down")
    assert ragauge.flush()
    eventually(lambda: load_trace(store, root.trace_id).result, 120)
    summary = load_trace(store, root.trace_id).summary
    assert (summary.scores, summary.thumbs, summary.spans) == ({"faithfulness": 0.5}, "down", 2)


def test_retention_deletes_only_when_asked(any_store, serve):
    old, new = query(time.time() - 3 * 86_400), query(time.time())
    keeper = serve(any_store)
    send(keeper, old + new)
    assert keeper.get("/api/v1/summary").json()["traces"] == 2
    serve(any_store, retention_days=2)
    eventually(lambda: load_trace(any_store, old[0].trace_id) is None)
    summary = keeper.get("/api/v1/summary").json()
    assert (summary["traces"], summary["spans"], summary["queries"]) == (1, 3, 2)
