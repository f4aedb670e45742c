from pathlib import Path

import pytest

from ragauge.core.cache import MemoryCache
from ragauge.core.errors import InputError, RunStopped
from ragauge.core.findings import Usage
from ragauge.models.chat import Answered, ChatClient, Pending
from ragauge.models.prices import cost_of
from tests.llm.asking import ask, ask_all, client_of, numbered
from tests.llm.stand_in import DROP, Http, StandIn, completion

OWN = "openai:own"
A = {"winner": "A"}


@pytest.fixture(autouse=True)
def own_price():
    Path("ragauge.toml").write_text("[prices]\nown = { input = 1, output = 2, cached_input = 0.5 }")


def test_listed_prices_count_cached_tokens_once():
    assert cost_of("gpt-4o-mini", 1_000_000, 100_000) == pytest.approx(0.21)
    assert cost_of("gpt-4o-mini", 1_000_000, 0, 400_000) == pytest.approx(0.12)
    assert cost_of("no-such-model", 1, 1) is None


def test_a_tiered_price_rises_for_a_long_prompt():
    short, long = (cost_of("gemini-1.5-pro", n, 0, provider="gemini") for n in (100_000, 400_000))
    assert long == pytest.approx(2 * 4 * short)  # a retired model, whose price no longer changes


def test_usage_is_the_servers_count_at_the_users_price():
    counts = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 130}
    cached = {"prompt_tokens_details": {"cached_tokens": 40}}
    with StandIn(lambda call: completion(call, A, **counts, **cached)) as server:
        assert ask(client_of(server, OWN)).usage == Usage(1, 100, 30, (60 + 20 + 60) / 1e6)


def test_a_mistyped_price_is_refused():
    Path("ragauge.toml").write_text("[prices]\nown = { input = 1, ouput = 2 }")
    with pytest.raises(InputError, match="ouput"):
        cost_of("own", 1, 1)


def test_an_unknown_cost_is_not_zero():
    uncounted = Http(200, {"choices": [{"message": {"content": '{"winner": "A"}'}}]})
    with StandIn() as server, StandIn(lambda call: uncounted) as silent:
        assert ask(client_of(server, "openai:no-such-model")).usage.cost is None
        assert ask(client_of(silent, OWN)).usage.cost is None
        with pytest.raises(InputError, match=r"(?s)price of openai:no-such-model.*\[prices\]"):
            client_of(server, "openai:no-such-model", budget=5)


def at_the_limit(call):
    return completion(call, A, completion_tokens=call.body["max_tokens"])


def behind_a_greedy_gateway(call):
    return completion(call, A, prompt_tokens=20_000)


@pytest.mark.parametrize("script", [at_the_limit, behind_a_greedy_gateway])
def test_the_budget_holds_with_requests_in_flight_and_the_run_resumes(script):
    cache = MemoryCache()
    with StandIn(script, latency=0.03) as server:
        client = client_of(server, OWN, cache, budget=0.1)
        outcomes = ask_all(client, numbered(40))
        assert 0.08 < client.usage.cost <= 0.1
        assert server.peak > 1
        assert {isinstance(each, RunStopped) for each in outcomes} == {True, False}
        resumed = ask_all(client_of(server, OWN, cache, budget=10), numbered(40))
    assert all(isinstance(each, Answered) for each in resumed)
    assert len(server.calls) == 40


def test_a_lost_request_counts_against_the_budget():
    with StandIn(lambda call: DROP) as server, pytest.raises(RunStopped, match="budget"):
        ask(client_of(server, OWN, budget=0.01))
    assert len(server.calls) == 1


def test_judges_of_one_run_share_the_budget():
    with StandIn(at_the_limit) as server:
        first = client_of(server, OWN, budget=0.01)
        ask(first)
        with pytest.raises(RunStopped):
            ask(ChatClient("openai:gpt-4o", MemoryCache(), first.options))
    assert len(server.calls) == 1


def test_a_dry_run_counts_what_is_not_cached_and_calls_nothing():
    cache = MemoryCache()
    with StandIn() as server:
        ask(client_of(server, OWN, cache), "Question 0")
        client = client_of(server, OWN, cache, dry_run=True)
        outcomes = ask_all(client, numbered(3) * 2)
    usage = client.usage
    assert [type(each) for each in outcomes] == [Answered, Pending, Pending] * 2
    assert (len(server.calls), usage.requests, usage.output_tokens) == (1, 2, 600)
    assert usage.cost == pytest.approx((usage.input_tokens + 2 * 600) / 1e6)
