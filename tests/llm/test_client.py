import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragauge.core.cache import MemoryCache
from ragauge.core.errors import ModelError, RunStopped
from ragauge.core.findings import Usage
from ragauge.models.chat import ReplyFailed, TooLong
from ragauge.models.chat.replies import json_object_in, without_thoughts
from ragauge.models.chat.tokens import was_truncated
from tests.llm.asking import Choice, ask, ask_all, client_of, in_turn, numbered
from tests.llm.stand_in import DROP, Http, StandIn, completion, error, plainest

B = '{"winner": "B"}'


def test_the_request_is_strict_cold_and_described():
    with StandIn() as server:
        ask(client_of(server))
    (call,) = server.calls
    assert (call.path, call.body["temperature"]) == ("/v1/chat/completions", 0)
    assert call.body["response_format"]["json_schema"]["strict"] is True
    assert call.schema == {
        "type": "object",
        "properties": {"winner": {"type": "string", "enum": ["A", "B"]}},
        "required": ["winner"],
        "additionalProperties": False,
    }
    assert '"enum":["A","B"]' in call.prompt


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{B}\n```",
        f"Here {{you}} go: {B} Anything else?",
        f'<think>Perhaps {{"winner": "A"}}</think>{B}',
        f'Perhaps {{"winner": "A"}}.</think>\n{B}',
    ],
)
def test_wrapped_json_is_read_at_once(reply):
    with StandIn(lambda call: reply) as server:
        answered = ask(client_of(server))
    assert (answered.value, answered.raw, len(server.calls)) == (Choice("B"), reply, 1)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I would say A.",
        '{"winner": "A"',
        '{"winner": "C"}',
        '{"winner": "B", "winner": "A"}',
        '{"winner": "B"} or rather {"winner": "A"}',
        '{"draft": {"winner": "A"}, "final": ',
        '<think>{"winner": "A"}',
        '{"winner": "A", "note": "\\ud800"}',
        pytest.param('{"winner":' + "[" * 100_000, id="deep"),
    ],
)
def test_a_bad_reply_is_asked_for_again_and_never_cached(reply):
    cache = MemoryCache()
    with StandIn(in_turn(*[reply] * 5, B)) as server:
        with pytest.raises(ReplyFailed, match="no valid reply in 4 tries"):
            ask(client_of(server, cache=cache))
        answered = ask(client_of(server, cache=cache))
    assert (answered.value, answered.usage.requests) == (Choice("B"), 2)
    assert "An earlier reply was refused" in server.calls[1].user


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.text(), st.text() | st.dictionaries(st.text(), st.integers()), min_size=1)
)
def test_no_cut_off_object_is_ever_read(document):
    text = json.dumps(document)
    assert json_object_in(without_thoughts(text)) == document
    for end in range(len(text)):
        with pytest.raises(ValueError):
            json_object_in(text[:end])


def test_a_reply_at_the_output_limit_is_refused_even_if_it_parses():
    with StandIn(in_turn(lambda call: completion(call, {"winner": "A"}, "length"), B)) as server:
        assert ask(client_of(server)).value == Choice("B")
    assert [call.body["max_tokens"] for call in server.calls] == [4096, 16384]


def test_no_label_is_fished_out_of_a_refusal():
    refusal = Http(200, {"choices": [{"message": {"content": B, "refusal": "I can't."}}]})
    with StandIn(lambda call: refusal) as server, pytest.raises(ReplyFailed, match="I can't"):
        ask(client_of(server))


def test_twins_and_reruns_are_free_but_another_repeat_or_model_is_not():
    cache = MemoryCache()
    with StandIn() as server:
        first, twin = ask_all(client_of(server, cache=cache), ["Which?"] * 2)
        rerun = client_of(server, cache=cache)
        assert first == twin == ask(rerun)
        assert (len(server.calls), rerun.usage) == (1, Usage())
        ask(client_of(server, cache=cache, repeat=1))
        ask(client_of(server, "openai:gpt-4o", cache))
    assert len(server.calls) == 3


def test_refused_parameters_are_dropped_and_remembered():
    def fussy(call):
        if "temperature" in call.body:
            return error(400, "Unsupported value: only the default is.", param="temperature")
        if "max_tokens" in call.body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        return error(400, "response_format is unavailable") if "response_format" in call.body else B

    cache = MemoryCache()
    with StandIn(fussy) as server:
        answers = ask_all(client_of(server, cache=cache, concurrency=1), numbered(5))
        replay = client_of(server, cache=cache)
        ask(replay, "Question 0")
    assert [answered.value for answered in answers] == [Choice("B")] * 5
    assert len(server.calls) == 4 + 5
    assert set(server.calls[-1].body) == {"model", "messages", "max_completion_tokens"}
    assert replay.refused == {"temperature", "max_tokens", "json_schema", "json_object"}


@pytest.mark.parametrize(
    "fault",
    [
        DROP,
        error(500, "Oops"),
        error(529, "Overloaded"),
        Http(200, b"<html>Gateway</html>"),
        Http(200, {"choices": []}),
        Http(200, {"error": {"code": 502, "message": "Upstream"}, "choices": None}),
        lambda call: time.sleep(2) or DROP,
    ],
)
def test_a_passing_fault_is_retried(fault):
    with StandIn(in_turn(fault, B)) as server:
        assert ask(client_of(server, timeout=0.5)).value == Choice("B")


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (error(401, "Incorrect API key"), "refused access"),
        (Http(400, [{"error": {"message": "API key not valid."}}]), "refused access"),
        (error(404, "No such model", code="model_not_found"), "was not found"),
        (error(429, "Quota", type="insufficient_quota"), "billing"),
        (error(429, "Cap", details={"error_code": "enforced_spend_limit_reached"}), "billing"),
        (error(402, "Insufficient credits"), "billing"),
        (Http(307, b"", {"location": "/elsewhere"}), "redirects"),
    ],
)
def test_a_hopeless_error_stops_everything_at_once(response, words):
    with StandIn(lambda call: response) as server:
        outcomes = ask_all(client_of(server, concurrency=2), numbered(20))
    assert all(isinstance(each, ModelError) and words in str(each) for each in outcomes)
    assert len(server.calls) <= 2


def test_a_long_lived_client_recovers_once_credit_is_added():
    with StandIn(in_turn(error(402, "No credit"), B)) as server:
        client = client_of(server)
        with pytest.raises(ModelError):
            ask(client)
        assert ask(client).value == Choice("B")


def test_a_server_that_is_not_running_is_named():
    with StandIn() as server:
        pass
    with pytest.raises(ModelError, match=f"cannot be reached at {server.url}"):
        ask(client_of(server))


@pytest.mark.parametrize("header", [{"retry-after-ms": "300"}, {"retry-after": "0.3"}])
def test_it_waits_as_told(header):
    with StandIn(in_turn(error(429, "Slow down", header), B)) as server:
        ask(client_of(server))
    assert server.calls[1].time - server.calls[0].time >= 0.3


def test_a_rate_limit_that_never_lifts_stops_the_run():
    script = in_turn(error(429, "Daily limit", {"retry-after": "86400"}))
    with StandIn(script) as server, pytest.raises(RunStopped, match="rate limit"):
        ask(client_of(server))


def test_concurrency_falls_under_rate_limits_and_recovers():
    crowds = []

    def narrow_at_first(call):
        crowds.append(server.active)
        if call.number < 100 and server.active > 2:
            return error(429, "Slow down")
        time.sleep(0.03)
        return B

    with StandIn(narrow_at_first) as server:
        answers = ask_all(client_of(server, concurrency=8), numbered(200))
    assert [answered.value for answered in answers] == [Choice("B")] * 200
    assert max(crowds[60:100]) <= 4 < max(crowds[-60:]) <= 8


def test_silent_truncation_is_noticed():
    script = in_turn(lambda call: completion(call, B, prompt_tokens=2048))
    with StandIn(script) as server, pytest.raises(TooLong, match="only 2,048 tokens"):
        ask(client_of(server), "some words " * 2100)


@pytest.mark.parametrize(
    ("text", "counted", "truncated"),
    [
        pytest.param("价格是四十美元" * 2000, 2048, True, id="chinese"),
        pytest.param("|" + "-" * 20_000 + "| total", 400, False, id="a-long-rule"),
        pytest.param("some words " * 500, 10, False, id="a-made-up-count"),
        pytest.param("some words " * 5000, 0, False, id="no-count"),
    ],
)
def test_what_counts_as_truncation(text, counted, truncated):
    assert was_truncated(text, counted) is truncated


def test_a_small_context_gets_a_smaller_output_limit():
    def small(call):
        too_much = call.body["max_tokens"] > 2000
        return error(400, "This model's maximum context length is 2048") if too_much else B

    with StandIn(small) as server:
        assert ask(client_of(server)).value == Choice("B")


def test_ollama_is_asked_natively_with_room_and_no_truncation():
    with StandIn(plainest, latency=0.02) as server:
        answers = ask_all(client_of(server, "ollama:qwen3:8b"), [*numbered(5), "word " * 8000])
    first, long = server.calls[0], max(server.calls, key=lambda call: len(call.user))
    assert (first.path, first.body["model"]) == ("/api/chat", "qwen3:8b")
    assert (first.body["truncate"], first.body["stream"]) == (False, False)
    assert first.body["options"] == {"temperature": 0, "num_ctx": 8192, "num_predict": 4096}
    assert long.body["options"]["num_ctx"] == 32768
    assert server.peak <= 2
    assert {answered.usage.cost for answered in answers} == {0}
