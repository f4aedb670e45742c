"""Against what the platforms' own SDKs sent to the same stand-in: see `record_sdks.py`."""

import json
import subprocess
import sys
from uuid import UUID

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import ragauge
from ragauge.core.errors import InputError, RunStopped
from ragauge.integrations.platforms import send_run
from ragauge.tracing.platforms import find_platform
from tests.platforms.conftest import SCORES
from tests.platforms.stand_in import ENVIRONMENTS, PROJECT_ID, RECORDING, Platform, accepting

SDK = json.loads(RECORDING.read_text())
# Opik's SDK does not speak OTLP, so this is from its guide.
SDK["opik"]["requests"]["POST /api/v1/private/otel/v1/traces"] = {
    "headers": {"authorization": "opik-key", "comet-workspace": "team", "projectname": "helpdesk"},
    "body": None,
}
NOT_NEEDED = {"x-langfuse-public-key"}
OPTIONAL_FIELDS = {"end_time", "metadata"}  # which the recorded calls did not set


@pytest.fixture
def server():
    with Platform() as running:
        yield running


@pytest.fixture
def platform(server, monkeypatch):
    def configure(name):
        for variable, value in ENVIRONMENTS[name].items():
            monkeypatch.setenv(variable, value.format(url=server.url))
        return find_platform(name)

    return configure


def spans_in(server):
    """Each with its attributes as a dict of strings."""
    requests = (ExportTraceServiceRequest.FromString(s.body) for s in server.to("otel/v1/traces"))
    groups = (group for request in requests for group in request.resource_spans)
    spans = (span for group in groups for scope in group.scope_spans for span in scope.spans)
    return [(span, {a.key: a.value.string_value for a in span.attributes}) for span in spans]


def assert_like(ours, theirs):
    if isinstance(theirs, list):
        for item in ours:
            assert_like(item, theirs[0])
    elif isinstance(theirs, dict):
        for key in ours.keys() - OPTIONAL_FIELDS:
            assert_like(ours[key], theirs[key])
    else:
        assert ours is None or type(ours) is type(theirs)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_requests_are_like_the_sdks(name, run, server, platform, cli):
    platform(name)
    done = cli("show", run.id, "--to", name, "--json")
    assert json.loads(done.stdout)["run"] == run.id
    assert done.stderr.splitlines()[-1].startswith("Sent 3 traces and 5 scores to ")
    recorded = {k: v for k, v in SDK[name]["requests"].items() if not k.startswith("GET")}
    assert {f"{sent.method} {sent.path}" for sent in server.sent} == recorded.keys()
    for sent in server.sent:
        theirs = recorded[f"{sent.method} {sent.path}"]
        for header in theirs["headers"].keys() - NOT_NEEDED:
            assert sent.headers[header] == theirs["headers"][header]
        if theirs["body"]:
            assert_like(sent.json, theirs["body"])
    kinds = [attributes["openinference.span.kind"] for _, attributes in spans_in(server)]
    assert kinds == ["CHAIN", "RETRIEVER", "EVALUATOR"] * 3


def test_langfuse_scores_name_their_traces(run, server, platform, store):
    send_run(run, platform("langfuse"), store)
    (scores,) = (sent.json for sent in server.to("/scores"))
    assert sorted((score["name"], score["value"]) for score in scores) == SCORES
    sent = {span.trace_id.hex() for span, _ in spans_in(server)}
    assert {score["traceId"] for score in scores} == sent == {r.target_call.trace_id for r in run}


def test_opik_spans_and_scores_name_the_traces_that_were_made(run, server, platform, store):
    send_run(run, platform("opik"), store)
    made = {trace["id"] for trace in server.to("/batch")[0].json["traces"]}
    scores = server.to("/feedback-scores")[0].json["scores"]
    assert sorted((score["name"], score["value"]) for score in scores) == SCORES
    assert {s["id"] for s in scores} == made == {a["opik.trace_id"] for _, a in spans_in(server)}
    assert [UUID(each).version for each in made] == [7, 7, 7]


def test_langsmith_feedback_names_the_root_runs(run, server, platform, store):
    send_run(run, platform("langsmith"), store)
    feedback = [sent.json for sent in server.to("/feedback")]
    assert sorted((one["key"], one["score"]) for one in feedback) == SCORES
    assert {one["session_id"] for one in feedback} == {PROJECT_ID}
    spans = [attributes for _, attributes in spans_in(server)]
    assert {one["run_id"] for one in feedback} == {root["langsmith.span.id"] for root in spans[::3]}
    root, child, _ = (attributes["langsmith.span.dotted_order"] for attributes in spans[:3])
    assert child.startswith(f"{root}.") and child.endswith(spans[1]["langsmith.span.id"])


def test_langsmith_takes_a_key_that_may_not_make_projects(run, server, platform, store):
    server.script = lambda sent: (403 if "sessions" in sent.path else 200, {})
    send_run(run, platform("langsmith"), store)
    assert [sent.json["session_id"] for sent in server.to("/feedback")] == [None] * 5


def test_a_file_of_answers_gets_traces_and_the_same_ones_again(server, platform, store):
    row = {"question": "Tea?", "answer": "Green", "reference": "Green", "contexts": ["A chunk."]}
    ragauge.evaluate([row, row], "exact_match", out="results.jsonl")
    for _ in range(2):
        send_run(ragauge.load_run("results.jsonl"), platform("langfuse"), store)
    assert [sent.body for sent in server.sent[:2]] == [sent.body for sent in server.sent[2:]]
    (_, root), (_, retrieval), (_, evaluation), *_ = spans = spans_in(server)
    assert len({span.span_id for span, _ in spans}) == 6
    assert (root["input.value"], root["output.value"]) == ("Tea?", "Green")
    assert retrieval["retrieval.documents.0.document.content"] == "A chunk."
    assert evaluation["evaluations.0.evaluation.name"] == "exact_match"


def test_a_busy_platform_is_asked_again(run, server, platform, store):
    server.script = lambda sent: (429, {}) if len(server.sent) % 2 else accepting(sent)
    assert send_run(run, platform("opik"), store) == (3, 5)
    assert len(server.sent) == 6


@pytest.mark.parametrize(
    ("status", "error", "words"),
    [(401, InputError, "answered 401"), (207, RunStopped, "refused"), (503, RunStopped, "again")],
)
def test_refused_scores_are_not_called_sent(status, error, words, run, server, platform, store):
    server.script = lambda sent: (status if "scores" in sent.path else 200, {"echo": sent.headers})
    with pytest.raises(error, match=f"^Langfuse at 127.0.0.1.*{words}") as raised:
        send_run(run, platform("langfuse"), store)
    assert "Basic" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "environment", "words"),
    [
        ("langfus", {}, 'Did you mean "langfuse"'),
        ("langfuse", {"LANGFUSE_PUBLIC_KEY": "pk"}, "set LANGFUSE_SECRET_KEY"),
        ("opik", {}, "set OPIK_API_KEY"),
        ("weave", {"WANDB_API_KEY": "key"}, "set WANDB_ENTITY"),
        ("langsmith", {"LANGSMITH_API_KEY": "a\nb"}, "ASCII"),
        ("phoenix", {"PHOENIX_COLLECTOR_ENDPOINT": "localhost:6006"}, "should read like http"),
    ],
)
def test_a_bad_setting_is_named(name, environment, words, monkeypatch):
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=words):
        find_platform(name)


def test_a_live_app_sends_its_chain_with_the_evaluation(server, platform):
    platform("langsmith")
    app = """
import ragauge
ragauge.configure_tracing(to="langsmith", project="shop")
with ragauge.span("ask", inputs="Tea?"):
    ragauge.score(answer="Green", reference="Green", metrics="exact_match")
"""
    subprocess.run([sys.executable, "-c", app], check=True)
    assert [span.name for span, _ in spans_in(server)] == ["ragauge.score", "ask"]
    assert server.sent[0].headers["langsmith-project"] == "shop"
