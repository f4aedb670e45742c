import json
import random
from datetime import UTC, datetime
from pathlib import Path

import pytest

from ragauge import InputError
from ragauge.core.results import DatasetInfo, MetricSummary, Outcome, RunInfo
from ragauge.monitor.alerts.engine import Alerts
from ragauge.monitor.options import ServeOptions
from ragauge.store.alerts import AlertRecords
from ragauge.store.runs import RunRecords
from ragauge.tracing.recording import record_spans
from tests.server.receiver import Receiver
from tests.tracing.spans import START, query

HOUR, DAY = 3600, 86_400
NOW = START + 4 * HOUR  # noon


def traffic(store, first, last, count, **details):
    """`count` queries, evenly from `first` to `last` seconds ago. Returns their ids."""
    step = (first - last) / count
    made = [query(NOW - first + (n + 0.5) * step, **details) for n in range(count)]
    record_spans(store, [each for spans in made for each in spans])
    return {spans[0].trace_id for spans in made}


def check(store, now=NOW, **options):
    """Each call is a new server, so whatever is remembered has survived a restart."""
    alerts = Alerts(store, ServeOptions(**{"share": 0, **options}))
    states = alerts.evaluate(now)
    alerts.deliver(now)
    return {state.rule: state for state in states}


def firing(states):
    return {rule for rule, state in states.items() if state.status == "firing"}


def configure(text):
    Path("ragauge.toml").write_text(text)


def test_with_no_data_each_rule_says_what_it_lacks(store):
    states = check(store)
    assert {state.status for state in states.values()} == {"warming_up", "cannot_fire"}
    assert "daily_budget" in states["daily_cost"].detail
    assert "needs 20 scores of faithfulness" in states["faithfulness_3d"].detail


def test_an_alert_fires_once_names_its_cause_and_resolves(any_store):
    traffic(any_store, 2 * DAY, HOUR, 60)
    heavy = traffic(any_store, HOUR, 0, 30, tokens=(500, 20), version="<!channel>")
    with Receiver() as hook:
        for _ in range(2):
            assert firing(check(any_store, notify=(hook.url,))) == {"tokens_per_query"}
        traffic(any_store, -HOUR, -2 * HOUR, 30)
        assert firing(check(any_store, NOW + 2 * HOUR, notify=(hook.url,))) == set()
    began, ended = (json.loads(call.body) for call in hook.calls)
    assert (began["status"], began["value"], began["baseline"]) == ("firing", 520, 120)
    assert began["causes"] == [
        'version "<!channel>" has 100% of the queries, and is new; its tokens_per_query is 520'
    ]
    assert len(set(began["examples"]) & heavy) == 3
    assert "<" not in began["text"]
    assert ended["status"] == "resolved"


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({}, set()),
        ({"tokens": (200, 20), "seconds": 1.4}, set()),
        ({"error": "ValueError"}, {"error_rate"}),
        ({"error": "TimeoutError"}, {"error_rate", "timeout_rate"}),
        ({"chunks": ()}, {"empty_retrieval_rate"}),
        ({"answer": "I don't know."}, {"refusal_rate"}),
        ({"seconds": 3}, {"latency_p95"}),
    ],
)
def test_each_fault_raises_its_own_alert(store, change, rules):
    traffic(store, 2 * DAY, HOUR, 100)
    traffic(store, HOUR, 0, 20)
    traffic(store, HOUR, 0, 15, **change)
    assert firing(check(store)) == rules


def test_one_bad_query_is_no_alert(store):
    traffic(store, 2 * DAY, HOUR, 100)
    traffic(store, HOUR, 0, 20)
    traffic(store, HOUR, 0, 1, error="broke", tokens=(90_000, 0), seconds=60)
    assert firing(check(store)) == set()


def test_budgets_and_an_unknown_price(store):
    configure("[alerts]\ndaily_budget = 2\nmonthly_budget = 3.5\n[prices]\nm = {input = 10_000}")
    traffic(store, HOUR, 0, 3, model="m")
    assert check(store)["daily_cost"].status == "ok"
    traffic(store, HOUR, 0, 1, model="unlisted")
    state = check(store)["daily_cost"]
    assert (state.status, "[prices]" in state.detail) == ("cannot_fire", True)
    traffic(store, HOUR, 0, 1, model="m", project="other")
    assert firing(check(store)) == {"daily_cost", "monthly_cost"}
    assert firing(check(store, NOW + DAY)) == {"monthly_cost"}


def test_silence_is_a_fault_only_when_it_is_usually_busy(store):
    for days_ago in (2, 1, 0):
        traffic(store, days_ago * DAY + 2 * HOUR, days_ago * DAY, 40)
    assert firing(check(store, NOW + 10 * HOUR)) == set()
    assert firing(check(store, NOW + 23.5 * HOUR)) == {"no_traces"}
    assert firing(check(store, NOW + 30 * DAY)) == {"no_traces"}
    traffic(store, -30 * DAY, -30 * DAY - 60, 1)
    assert firing(check(store, NOW + 30 * DAY + 60)) == set()


def test_scoring_that_stalls(store, monkeypatch):
    monkeypatch.setattr("time.time", lambda: NOW)
    traffic(store, 60, 0, 1)
    assert firing(check(store, NOW + 600, share=1)) == set()
    assert firing(check(store, NOW + 1000, share=1)) == {"scoring_stalled"}
    assert firing(check(store, NOW + 1000, share=1, daily_limit=0)) == set()


def scored_days(store, means, metric="faithfulness", **details):
    for days_ago, mean in enumerate(reversed(means)):
        for value in (mean - 0.05, mean + 0.05):
            traffic(
                store, days_ago * DAY + HOUR, days_ago * DAY, 5, scores={metric: value}, **details
            )


def test_a_sudden_fall_fires_until_the_baseline_is_pinned(any_store):
    scored_days(any_store, [0.9] * 14 + [0.81] * 3)
    states = check(any_store)
    assert firing(states) == {"faithfulness_3d"}
    assert states["faithfulness_3d"].baseline == pytest.approx(0.9)
    assert len(states["faithfulness_3d"].examples) == 3
    AlertRecords(any_store).pin("faithfulness_3d", "shop", 0.81)
    assert firing(check(any_store)) == set()


def test_a_fall_within_the_days_usual_swing_is_no_alert(store):
    chance = random.Random(3)
    scored_days(store, [0.8 + chance.choice((-0.12, 0.12)) for _ in range(20)] + [0.72] * 3)
    state = check(store)["faithfulness_3d"]
    assert (state.status, "may still be chance" in state.detail) == ("ok", True)


def test_a_slow_decline_is_measured_against_the_best_weeks(store):
    scored_days(store, [0.9] * 28 + [0.9 * (1 - 0.01 * day / 7) for day in range(49)])
    assert firing(check(store)) == {"faithfulness_7d"}


def test_judged_chunks_and_golden_runs_both_feed_the_ndcg_rules(store):
    scored_days(store, [0.8] * 7 + [0.6] * 3, "judged_ndcg@5")
    runs = RunRecords(store)
    for day, mean in enumerate([0.70, 0.71, 0.69, 0.70, 0.70, 0.5, 0.5, 0.5]):
        info = RunInfo(
            id=f"r{day}",
            name="nightly",
            created=datetime.fromtimestamp(NOW - (7 - day) * DAY - HOUR, UTC),
            ragauge="0",
            dataset=DatasetInfo("golden", "d"),
            judge=None,
            metrics={},
            params={"k": "5" if mean > 0.6 else "2"},
        )
        outcome = Outcome(metrics={"ndcg@5": MetricSummary(mean, 0, 1, 50, 0, 0)})
        runs.end(runs.begin(info, ""), "finished", info, outcome)
    check(store)
    found = {s.project: s for s in AlertRecords(store).states() if s.status == "firing"}
    assert {name: state.rule for name, state in found.items()} == dict.fromkeys(
        ("shop", "golden:nightly"), "ndcg_3d"
    )
    assert found["golden:nightly"].causes[0] == "k changed from 5 to 2"


def test_users_rules_add_to_and_change_the_defaults(store):
    configure("""
        [alerts]
        off = ["no_traces"]
        rules = [
          { name = "slow", measure = "latency_p99", above = 0.5, model = "gpt-4o-mini" },
          { name = "tone", measure = "polite", below = 0.5 },
          { name = "tokens_per_query", baseline = 50 },
        ]
    """)
    traffic(store, HOUR, 0, 20, scores={"polite": 0.2})
    states = check(store)
    assert firing(states) == {"slow", "tone", "tokens_per_query"}
    assert "no_traces" not in states


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('rules = [{measure = "latency_p96", above = 1}]', 'Did you mean "latency_p9'),
        ('rules = [{measure = "cost"}]', "exactly one"),
        ('rules = [{measure = "cost", above = 1, window = "weekly"}]', "length of time"),
        ('rules = [{measure = "faithfulness", drop = 5}]', "< 1"),
        ('off = ["no_trace"]', 'Did you mean "no_traces"'),
        ('notify = "hooks.example.org/secret"', "is a URL"),
    ],
)
def test_a_bad_setting_is_named(store, setting, words):
    configure(f"[alerts]\n{setting}")
    with pytest.raises(InputError, match=words):
        check(store)


def test_a_notice_is_retried_in_order_and_its_address_stays_secret(any_store):
    configure('[alerts]\nrules = [{measure = "queries", above = 0, window = "5m"}]')
    traffic(any_store, 60, 0, 1)
    with Receiver([500, 503]) as hook:
        for later in (0, 0.5, 1000, 2000):
            check(any_store, NOW + later, notify=(f"{hook.url}/secret",))
    assert [json.loads(call.body)["status"] for call in hook.calls] == ["firing"] * 3 + ["resolved"]
    history = AlertRecords(any_store).history()
    assert [list(event.deliveries.values()) for event in history] == [["sent"], ["sent"]]
    assert "secret" not in repr(history)


@pytest.mark.parametrize("scheme", ["http", pytest.param("json", marks=pytest.mark.integration)])
def test_a_test_alert_reaches_a_webhook_or_apprise(cli, scheme):
    with Receiver() as hook:
        done = cli("serve", "--test-alert", "--notify", hook.url.replace("http", scheme))
    assert (done.returncode, len(hook.calls)) == (0, 1)
    assert b"This is a test" in hook.calls[0].body
