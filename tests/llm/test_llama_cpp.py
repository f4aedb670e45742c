"""A model this small proves the protocol, not the judging."""

import json

import pytest

import ragauge
from tests.llm.llama_cpp import convert, llama_server

pytestmark = pytest.mark.integration

KEY = "a-key-for-this-server"
ROW = {
    "question": "How many legs has a cat?",
    "contexts": ["Cats have four legs. They purr.", "Dogs bark."],
    "answer": "A cat has six legs.",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    convert(model := tmp_path_factory.mktemp("llama") / "model.gguf")
    flags = ("--ctx-size", "512", "--parallel", "1", "--threads", "1", "--api-key", KEY)
    with llama_server(model, *flags) as url:
        yield f"{url}/v1"


@pytest.fixture
def evaluate(server, cli, write_jsonl, monkeypatch):
    monkeypatch.setenv("RAGAUGE_API_KEY", KEY)

    def run(row, *flags):
        judge = ("--judge", "openai:smollm2", "--base-url", server)
        return cli("eval", write_jsonl([row]), *judge, "--json", "--out", "out.jsonl", *flags)

    return run


def test_its_grammar_takes_our_schema_and_a_rerun_is_free(evaluate):
    first, second = (evaluate(ROW, "-m", "context_relevance", "-m", "declined") for _ in range(2))
    assert first.returncode == 0, first.stdout + first.stderr
    first, second = json.loads(first.stdout), json.loads(second.stdout)
    assert [each["scored"] for each in first["metrics"].values()] == [1, 1]
    assert first["usage"]["input_tokens"] > 100 and first["usage"]["cost"] is None
    assert (second["metrics"], second["usage"]["requests"]) == (first["metrics"], 0)


def test_a_reply_that_outgrows_the_context_is_never_scored(evaluate):
    nearly_full = {**ROW, "question": "How many legs? " * 25}
    assert evaluate(nearly_full, "-m", "faithfulness").returncode == 3
    (result,) = ragauge.load_run("out.jsonl")
    assert "cut off" in result.scores["faithfulness"].reason


def test_a_prompt_that_outgrows_the_context_fails_with_the_cause(evaluate):
    assert evaluate({**ROW, "answer": "Legs " * 600}, "-m", "answer_relevance").returncode == 3
    (result,) = ragauge.load_run("out.jsonl")
    assert "context size" in result.scores["answer_relevance"].reason


def test_a_wrong_key_stops_the_run(evaluate, monkeypatch):
    monkeypatch.setenv("RAGAUGE_API_KEY", "another-key")
    done = evaluate(ROW, "-m", "declined")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Check the key in RAGAUGE_API_KEY" in done.stderr
