"""Whole runs over real HTTP, against a server that misbehaves."""

import json
import random
import subprocess
import sys
import threading
import time
from collections import Counter

import ragauge
from tests.llm.asking import MODEL
from tests.llm.literal import literal
from tests.llm.stand_in import DROP, StandIn, completion, error

METRICS = ["faithfulness", "context_recall", "context_relevance"]


def rows_with_truths(count):
    rows, truths = [], []
    for n in range(count):
        facts = [f"Shop {n} sells item {k}." for k in range(4)]
        said = facts[: n % 4] + [f"Shop {n} gives away item {k}." for k in range(4 - n % 4)]
        rows.append(
            {
                "question": "Who sells Cats?",
                "contexts": [" ".join(facts), "Cats are sold out."],
                "answer": " ".join(said),
                "reference": f"{facts[0]} {said[1]}",
            }
        )
        truths.append([n % 4 / 4, 1.0 if n % 4 > 1 else 0.5, 0.5])
    return rows, truths


def eval_command(path, server):
    metrics = (f"--metric={name}" for name in METRICS)
    return ["eval", str(path), "--judge", MODEL, "--base-url", server.url, *metrics]


def test_every_score_is_right_or_failed_under_every_fault_at_once(cli, write_jsonl):
    met, attempts = Counter(), Counter()
    faults = ["429"] * 4 + ["broken", "cut"] * 2 + ["missing", "surplus"] * 3
    faults += ["hang", "drop", "500", *["none"] * 23]

    def unreliable(call):
        if "temperature" in call.body:
            return error(400, "Unsupported parameter: 'temperature'")
        asked = call.user.partition("\n\nAn earlier")[0]
        attempts[asked] += 1
        fault = random.Random(f"{asked}{attempts[asked]}").choice(faults)
        met[fault] += 1
        reply = literal(call)
        text, claims = json.dumps(reply), next(iter(reply.values()))
        match fault:
            case "429":
                return error(429, "Slow down", {"retry-after-ms": "10"})
            case "broken":
                return text[:-20]
            case "cut":
                return completion(call, text[:-20], "length")
            case "missing":
                claims.popitem()
            case "surplus":
                claims["A9"] = next(iter(claims.values()))
            case "hang":
                time.sleep(3)
            case "drop":
                return DROP
            case "500":
                return error(500, "Oops")
        return reply

    rows, truths = rows_with_truths(60)
    with StandIn(unreliable) as server:
        done = cli(*eval_command(write_jsonl(rows), server), "--timeout", 1, "--out", "out.jsonl")
    run = ragauge.load_run("out.jsonl")
    outcomes = Counter()
    for result, truth in zip(run, truths, strict=True):
        for name, value in zip(METRICS, truth, strict=True):
            score = result.scores[name]
            assert score.value == value or score.status == "failed"
            outcomes[score.status] += 1
    assert set(met) == set(faults)
    assert outcomes["scored"] >= 170
    assert run.info.judge.parameters["temperature"] is None
    assert done.returncode == (3 if outcomes["failed"] else 0)
    assert "Traceback" not in done.stderr


def test_after_a_kill_only_requests_in_flight_are_paid_for_twice(cli, write_jsonl):
    rows, truths = rows_with_truths(40)
    stalled, killed = threading.Semaphore(0), threading.Event()

    def stalls_half_way(call):
        if call.number >= 40 and not killed.is_set():
            stalled.release()
            killed.wait(60)
        return literal(call)

    with StandIn(stalls_half_way) as server:
        command = [*eval_command(write_jsonl(rows), server), "--concurrency", "4", "--json"]
        with subprocess.Popen([sys.executable, "-m", "ragauge", *command]) as process:
            all_in_flight = all(stalled.acquire(timeout=60) for _ in range(4))
            process.kill()
        killed.set()
        done = cli(*command)
    assert all_in_flight
    assert len(server.calls) == 2 * len(rows) + 4
    mean = json.loads(done.stdout)["metrics"]["faithfulness"]["mean"]
    assert mean == sum(truth[0] for truth in truths) / len(truths)
