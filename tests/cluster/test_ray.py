import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ragauge
from ragauge.core.metric_names import METRIC_NAMES
from ragauge.example import copy_example
from tests.llm.asking import MODEL
from tests.llm.literal import literal
from tests.llm.stand_in import StandIn, completion
from tests.llm.test_faults import rows_with_truths
from tests.postgres import free_port

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("cluster")]

OWN_METRICS = """
import os, time
import ray, ragauge

LOADED = []

@ragauge.metric(range=(0, 1000))
def number(sample):
    LOADED or LOADED.append(time.time())
    node = ray.get_runtime_context().get_node_id()
    with open(sample.metadata["log"], "a") as log:
        print(node, os.getpid(), LOADED[0], file=log)
    time.sleep(0.05)
    return int(sample.id)

@ragauge.metric
def fatal(sample):
    os._exit(1)
"""


def results_of(cli, *arguments):
    """On each engine, with a store of its own."""
    found = []
    for engine in ("local", "ray"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RAGAUGE_STORE", engine)
            done = cli("eval", *arguments, "--engine", engine, "--json", "--out", "out.jsonl")
        assert done.returncode == 0, done.stderr
        summary = json.loads(done.stdout)
        found.append(
            (summary["metrics"], summary["info"]["judge"], ragauge.load_run("out.jsonl").rows)
        )
    return found


def test_the_local_judge_gives_the_same_results(cli):
    copy_example(Path())
    here, there = results_of(cli, "answers.jsonl", "--limit", 3)
    assert here == there
    assert here[0]["faithfulness"]["scored"] and here[0]["mrr"]["scored"]


def test_every_metric_counts_the_same_from_an_llms_findings(cli, write_jsonl):
    need_more = {"keyword_density", "regex", "tool_accuracy", "abstention"}
    need_a_model = {"answer_similarity", "answer_correctness"}
    metrics = ",".join(sorted(METRIC_NAMES - need_more - need_a_model))
    with StandIn(literal) as server:
        rows = write_jsonl(rows_with_truths(30)[0])
        here, there = results_of(
            cli, rows, "-m", metrics, "--judge", MODEL, "--base-url", server.url
        )
    assert here == there


def test_all_workers_share_one_budget_and_one_rate_limit(cli, write_jsonl):
    def a_cent_each(call):
        return completion(call, literal(call), completion_tokens=1000)

    Path("ragauge.toml").write_text("[prices]\nown = { input = 0, output = 10 }")
    with StandIn(a_cent_each, latency=0.05) as server:
        flags = ["--judge", "openai:own", "--base-url", server.url, "--concurrency", 3]
        flags += ["-m", "faithfulness", "--engine", "ray"]
        stopped = cli("eval", write_jsonl(rows_with_truths(40)[0]), *flags, "--budget", 0.2)
        paid = len(server.calls)
        resumed = cli("eval", "rows.jsonl", *flags)
    assert (stopped.returncode, resumed.returncode) == (3, 0)
    assert 15 <= paid <= 20
    assert (len(server.calls), server.peak) == (40, 3)


def test_a_metric_that_kills_every_worker_stops_the_run(cli, write_jsonl):
    Path("own.py").write_text(OWN_METRICS)
    done = cli("eval", write_jsonl([{"answer": "A"}]), "-m", "own:fatal", "--engine", "ray")
    assert (done.returncode, "The Ray cluster failed" in done.stderr) == (3, True)


def test_an_address_with_no_cluster_is_refused(cli, write_jsonl, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{free_port()}")
    done = cli("eval", write_jsonl([{"answer": "A"}]), "-m", "declined", "--engine", "ray")
    assert (done.returncode, "No Ray cluster answers at" in done.stderr) == (2, True)


def test_killing_a_node_loses_no_row_and_doubles_none(cluster, write_jsonl):
    Path("own.py").write_text(OWN_METRICS)
    (log := Path("log").absolute()).touch()
    rows = write_jsonl([{"id": str(n), "answer": "A", "log": str(log)} for n in range(200)])
    flags = ["-m", "own:number", "--engine", "ray", "--out", "out.jsonl"]
    (victim,) = cluster.worker_nodes
    with subprocess.Popen([sys.executable, "-m", "ragauge", "eval", rows, *flags]) as process:
        while log.read_text().count(victim.node_id) < 20 and process.poll() is None:
            time.sleep(0.05)
        was_running = process.poll() is None
        cluster.remove_node(victim, allow_graceful=False)
    cluster.add_node(num_cpus=1, object_store_memory=10**8)
    assert (was_running, process.returncode) == (True, 0)
    assert [row.value("number") for row in ragauge.load_run("out.jsonl")] == list(range(200))
    calls = [line.split() for line in log.read_text().splitlines()]
    assert len({node for node, _, _ in calls}) == 2
    assert len({(pid, loaded) for _, pid, loaded in calls}) == len({pid for _, pid, _ in calls})
