import logging
import traceback
from pathlib import Path

import pytest

from ragauge.core.cache import MemoryCache
from ragauge.core.errors import InputError, ModelError
from ragauge.models.chat import ChatClient, LlmOptions
from ragauge.models.chat.providers import find_endpoint
from tests.llm.asking import MODEL, ask, client_of
from tests.llm.stand_in import StandIn, error, plainest

KEY = "very-secret-0123456789"


@pytest.mark.parametrize(
    ("spec", "variable", "url"),
    [
        ("openai:m", "OPENAI_API_KEY", "https://api.openai.com/v1"),
        ("anthropic:m", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1"),
        ("gemini:m", "GOOGLE_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai"),
        ("openrouter:a/b:free", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
    ],
)
def test_each_provider_has_its_own_address_and_key(monkeypatch, spec, variable, url):
    monkeypatch.setenv("RAGAUGE_API_KEY", "for-another-server")
    monkeypatch.setenv(variable, f" {KEY}\n")
    endpoint = find_endpoint(spec, None)
    assert (endpoint.address, endpoint.headers) == (url, {"authorization": f"Bearer {KEY}"})
    assert KEY not in repr(endpoint)


@pytest.mark.parametrize(
    "url", ["https://llm.example/v1", "https://api.openai.com.example/v1", "http://api.openai.com"]
)
def test_a_providers_key_is_not_sent_to_another_host(monkeypatch, url):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert find_endpoint(MODEL, url).headers == {}
    assert "RAGAUGE_API_KEY" in find_endpoint(MODEL, url).key_advice
    monkeypatch.setenv("RAGAUGE_API_KEY", "its-own")
    assert find_endpoint(MODEL, url).headers == {"authorization": "Bearer its-own"}


def test_a_key_follows_the_address_that_was_set_beside_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://llm.example/v1/")
    endpoint = find_endpoint(MODEL, None)
    assert (endpoint.address, bool(endpoint.headers)) == ("https://llm.example/v1", True)
    assert find_endpoint("anthropic:m", "https://llm.example/v1").headers == {}


def test_azure_is_asked_by_deployment(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    with StandIn() as server:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("v1"))
        ask(ChatClient("azure:mine", MemoryCache()))
    (call,) = server.calls
    assert call.path == "/openai/deployments/mine/chat/completions?api-version=2024-10-21"
    assert call.headers["api-key"] == KEY
    assert "authorization" not in call.headers


def test_a_missing_key_is_named_before_anything_is_sent(monkeypatch):
    monkeypatch.delattr("ragauge.models.chat.connections.Connections.post")
    with pytest.raises(ModelError, match="Set ANTHROPIC_API_KEY"):
        ask(ChatClient("anthropic:m", MemoryCache()))


@pytest.mark.parametrize("place", ["variable", "password", "query"])
def test_an_echoed_key_reaches_no_message_or_log(monkeypatch, caplog, place):
    caplog.set_level(logging.DEBUG)

    def echo(call):
        return error(401, f"Bad key {KEY} (sk-ab***89), \x1b[31m {call.headers} {call.path}")

    with StandIn(echo) as server:
        if place == "variable":
            monkeypatch.setenv("OPENAI_API_KEY", KEY)
        elif place == "password":
            server.url = server.url.replace("://", f"://me:{KEY}@")
        else:
            server.url += f"?key={KEY}"
        with pytest.raises(ModelError) as raised:
            ask(client_of(server))
    shown = "".join(traceback.format_exception(raised.value)) + caplog.text
    sent = server.calls[0].headers.get("authorization", server.calls[0].path[-len(KEY) :])
    assert len(sent) >= len(KEY)
    assert not [text for text in (KEY, sent.split()[-1], "sk-ab", "\x1b") if text in shown]


def test_no_key_reaches_the_store_or_a_report(monkeypatch, cli, write_jsonl):
    def echo(call):
        if "Second" in call.user:
            return error(400, f"Cannot serve {KEY}")
        return {"answer_relevance": {"reason": KEY, "verdict": "yes"}} | {
            "declining": plainest(call)["declining"]
        }

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    rows = write_jsonl([{"question": "Which?", "answer": text} for text in ("First.", "Second.")])
    with StandIn(echo) as server:
        judge = ("--judge", MODEL, "--base-url", f"{server.url}?key={KEY}")
        done = cli("eval", rows, "-m", "answer_relevance", *judge, "--out", "out.jsonl", "--debug")
    assert done.returncode == 3, done.stderr
    assert "Cannot serve [hidden]" in Path("out.jsonl").read_text()
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert KEY not in done.stdout + done.stderr + written.decode(errors="replace")


@pytest.mark.parametrize(
    ("spec", "options", "words"),
    [
        ("gpt-4o", {}, "PROVIDER:MODEL"),
        ("opnai:gpt-4o", {}, 'Did you mean "openai"'),
        ("azure:mine", {}, "AZURE_OPENAI_ENDPOINT"),
        (MODEL, {"base_url": "localhost:8000"}, "http://localhost:8000/v1"),
        (MODEL, {"base_url": "http://localhost:port"}, "http://localhost:8000/v1"),
        (MODEL, {"budget": float("nan")}, "--budget"),
        (MODEL, {"concurrency": 0}, "--concurrency"),
    ],
)
def test_bad_options_are_explained(spec, options, words):
    with pytest.raises(InputError, match=words):
        ChatClient(spec, MemoryCache(), LlmOptions(**options))
