"""The real Weave SDK, against a stand-in."""

import json
import subprocess
import sys

import pytest

from tests.platforms.conftest import ROWS, SCORES
from tests.platforms.stand_in import Platform

pytestmark = pytest.mark.integration

# Ends the process before it can look up or reach anything but loopback.
WATCHED = """
import os, sys
def watch(event, given):
    hosts = {"socket.getaddrinfo": lambda: given[0], "socket.connect": lambda: given[1][0]}
    if event in hosts and hosts[event]() != "127.0.0.1":
        os._exit(99)
sys.addaudithook(watch)
from ragauge.cli.main import main
main()
"""


def weave_server(sent):
    if sent.path == "/graphql":
        return 200, {"data": {"viewer": {"username": "me"}, "project": {"name": "helpdesk"}}}
    rows = sent.json["table"]["rows"] if sent.path.endswith("/table/create") else []
    return 200, {
        "min_required_weave_python_version": "0.0.0",
        "trace_server_version": "1.0.0",
        "digest": "digest",
        "row_digests": [f"row{number}" for number in range(len(rows))],
    }


@pytest.fixture
def server(monkeypatch):
    with Platform(weave_server) as running:
        monkeypatch.setenv("WANDB_BASE_URL", running.url)
        monkeypatch.setenv("WANDB_API_KEY", "k" * 40)
        monkeypatch.setenv("WEAVE_RETRY_MAX_ATTEMPTS", "1")
        yield running


def to_weave(*arguments):
    flags = ["--to", "weave", "--project", "team/helpdesk"]
    command = [sys.executable, "-c", WATCHED, *arguments, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_run_becomes_traces_and_an_evaluation(run, server):
    done = to_weave("show", run.id, "--json")
    assert (done.returncode, json.loads(done.stdout)["run"]) == (0, run.id), done.stderr
    (traces,) = server.to("/traces/otel/v1/traces")
    assert traces.headers["wandb-api-key"] == "k" * 40
    assert b"wandb.entity" in traces.body and b"helpdesk" in traces.body
    calls = [call for sent in server.to("/calls/complete") for call in sent.json["batch"]]
    rows = [call["output"] for call in calls if "predict_and_score" in call["op_name"]]
    sent = sorted(pair for row in rows for pair in row["scores"].items())
    assert sent == [(name.replace("@", "_at_"), value) for name, value in SCORES]


def test_a_version_is_published_without_its_rejected_rows(server, cli, write_jsonl):
    rows = [*ROWS, {"id": "d", "question": "Bad?", "review": "rejected"}]
    assert cli("dataset", "add", write_jsonl(rows), "--name", "golden").returncode == 0
    done = to_weave("dataset", "export", "golden")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "Published golden@1 as weave:///team/helpdesk/object/golden:digest" in done.stderr
    published = server.to("/table/create")[0].json["table"]["rows"]
    assert [(row["id"], row["team"]) for row in published] == [
        ("a", "red"),
        ("b", None),
        ("c", None),
    ]


def test_a_failure_in_the_background_is_not_called_sent(run, server):
    server.script = lambda sent: (403, {}) if "/call" in sent.path else weave_server(sent)
    done = to_weave("show", run.id)
    assert (done.returncode, "Sent" in done.stderr) == (3, False)
    assert "Traceback" not in done.stderr
