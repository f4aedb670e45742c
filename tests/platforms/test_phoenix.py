"""A real Phoenix. Its gRPC port takes every interface, so it gets a network with only loopback."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import ragauge
from tests.platforms.conftest import CHUNKS, ROWS, SCORES

pytestmark = pytest.mark.integration

ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


def test_it_keeps_each_trace_and_score_once(run, tmp_path, monkeypatch):
    assert shutil.which("phoenix"), "install arize-phoenix on its own, with `phoenix` on the PATH"
    monkeypatch.setenv("PHOENIX_WORKING_DIR", str(tmp_path / "phoenix"))
    monkeypatch.setenv("PHOENIX_TELEMETRY_ENABLED", "false")
    monkeypatch.setenv("PHOENIX_ALLOW_EXTERNAL_RESOURCES", "false")
    answered = [{**row, "answer": "Green", "contexts": CHUNKS} for row in ROWS]
    ragauge.evaluate(answered, ["mrr@5", "exact_match"], name="file")
    script = Path(__file__).with_name("beside_phoenix.py")
    command = [*ISOLATED, sys.executable, script, run.id, "file"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr[-3000:]
    for held in json.loads(done.stdout).values():
        kinds = Counter(span["span_kind"] for span in held["spans"])
        assert kinds == {"CHAIN": 3, "RETRIEVER": 3, "EVALUATOR": 3}
        assert sorted((a["name"], a["result"]["score"]) for a in held["annotations"]) == SCORES
        asked = {s["context"]["span_id"]: s["attributes"]["input.value"] for s in held["spans"]}
        wrong = [a["span_id"] for a in held["annotations"] if a["result"]["score"] == 0]
        assert [asked[span] for span in wrong] == ["Ice?"]
