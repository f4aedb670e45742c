import json
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import ragauge
from ragauge import Target
from ragauge.core.findings import Usage
from tests.llm.stand_in import StandIn, completion

OLD = {"answer": "stale", "contexts": ["stale"]}
ROWS = [
    {"id": "1", "question": "tea", "reference": "TEA", "relevant_ids": ["t"], **OLD},
    {"id": "2", "question": "ice", "reference": "ICE", "relevant_ids": ["i"], **OLD},
]


def rag(question):
    return {"answer": question.upper(), "contexts": [{"id": question[0], "text": "A chunk."}]}


async def async_rag(question):
    return rag(question)


def streaming_rag(question):
    yield {"contexts": rag(question)["contexts"]}
    yield from question.upper()


def means(target, metrics=("exact_match", "mrr"), rows=ROWS):
    run = ragauge.evaluate(rows, metrics, target=target)
    return [summary.mean for summary in run.summary.values()]


@pytest.mark.parametrize(
    "target", [rag, async_rag, streaming_rag, lambda question: tuple(rag(question).values())]
)
def test_functions_of_each_kind(target):
    assert means(target) == [1, 1]


def test_the_files_old_contexts_are_never_used():
    assert ragauge.evaluate(ROWS, "exact_match", target=lambda q: q).rows[0].sample.contexts is None
    with pytest.raises(ragauge.InputError, match=r"target gave no .*mrr.*--target-output"):
        means(lambda q: q)


def test_mappings_reach_into_inputs_and_outputs():
    def nested(request, user):
        return {"data": [{"said": request["text"].upper()}], "hits": [{"key": request["text"][0]}]}

    target = Target(
        system=nested,
        inputs={"request.text": "question", "user": "id"},
        outputs={"answer": "data.0.said", "retrieved_ids": "hits.*.key"},
    )
    assert means(target) == [1, 1]


def test_a_target_cannot_be_given_the_gold():
    with pytest.raises(ragauge.InputError, match='never sees "reference"'):
        means(Target(system=lambda answer: answer, inputs={"answer": "reference"}))


def test_errors_and_timeouts_fail_their_rows_only():
    def flaky(question):
        if question == "hang":
            time.sleep(30)
        return {"tea": "TEA"}[question]

    rows = [*ROWS, {"question": "hang", "reference": "x"}]
    run = ragauge.evaluate(rows, "exact_match", target=Target(system=flaky, timeout=0.5))
    assert [row.scores["exact_match"].reason for row in run] == [
        None,
        "the target failed: KeyError: 'ice'",
        "the target failed: no reply in 0.5 s",
    ]
    assert (run.outcome.target.errors, run.exit_status) == (2, 3)


def test_joined_contexts_have_no_ranks():
    run = ragauge.evaluate(ROWS, "mrr", target=lambda q: {"answer": q, "context": "one\n\ntwo"})
    assert run.summary["mrr"].skipped == 2
    assert any("joined into one string" in note for note in run.outcome.notes)


def test_only_resume_reuses_answers(cli, write_jsonl):
    Path("dies_once.py").write_text("""
import os, pathlib
def answer(question):
    with open("asked", "a") as log:
        print(question, file=log)
    if question == "ice" and not os.path.exists("died"):
        pathlib.Path("died").touch()
        os.kill(os.getpid(), 9)
    print("noise on standard output")
    return question
""")
    command = ("eval", write_jsonl(ROWS), "-m", "exact_match", "--target", "dies_once:answer")
    command += ("--target-concurrency", 1, "--json")
    assert cli(*command).returncode == -signal.SIGKILL
    assert json.loads(cli(*command, "--resume").stdout)["metrics"]["exact_match"]["mean"] == 1
    cli(*command)
    assert Path("asked").read_text().split() == ["tea", "ice", "ice", "tea", "ice"]


@pytest.fixture
def service():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if self.headers["Authorization"] == "Bearer s3cret" else 401)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(rag(body["question"])).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/ask?key=s3cret"
        server.shutdown()


def test_an_http_service_with_a_key_that_is_never_stored(service, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret")
    assert means(Target(system=service, headers={"Authorization": "Bearer ${KEY}"})) == [1, 1]
    refused = ragauge.evaluate(ROWS, "mrr", target=service)
    assert "HTTP 401" in refused.rows[0].scores["mrr"].reason
    assert not any(b"s3cret" in path.read_bytes() for path in Path(".ragauge").iterdir())


def test_ids_that_never_meet_are_the_targets_and_not_the_files():
    rows = [{**row, "retrieved_ids": ["old"]} for row in ROWS]
    notes = ragauge.evaluate(
        rows, "mrr", target=lambda _: {"retrieved_ids": ["doc_t"]}
    ).outcome.notes
    assert notes[-1].endswith('Gold ids look like "t", "i"; retrieved ids look like "doc_t".')
    assert "No gold id" not in " ".join(ragauge.evaluate(rows, "mrr", target=rag).outcome.notes)


def test_a_generators_tokens_and_cost_are_its_own(cli, write_jsonl):
    Path("prompt.txt").write_text("Answer {question} from {contexts}")
    Path("ragauge.toml").write_text("[prices]\nown = { input = 1000, output = 2000 }")
    flags = ["--target", "openai:own", "--prompt", "prompt.txt", "-m", "exact_match", "--json"]
    flags += ["--require", "cost<=0.1", "--out", "out.jsonl"]
    counts = {"prompt_tokens": 30, "completion_tokens": 5}
    with StandIn(lambda call: completion(call, "TEA", **counts)) as server:
        done = cli("eval", write_jsonl(ROWS), *flags, "--target-base-url", server.url)
    assert {call.user for call in server.calls} == {
        f"Answer {question} from [1] stale" for question in ("tea", "ice")
    }
    summary = json.loads(done.stdout)
    assert (summary["target"]["cost"], summary["usage"]["requests"]) == (pytest.approx(0.08), 0)
    assert (done.returncode, summary["metrics"]["exact_match"]["mean"]) == (0, 0.5)
    usages = [row.target_call.usage for row in ragauge.load_run("out.jsonl")]
    assert usages == [Usage(1, 30, 5, pytest.approx(0.04))] * 2
