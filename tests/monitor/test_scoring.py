import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ragauge import InputError, Sample, Score
from ragauge.core.score import ChunkRelevance
from ragauge.monitor.details import load_trace
from ragauge.monitor.measures import summarize_traffic
from ragauge.monitor.options import ServeOptions
from ragauge.monitor.scoring import FAR_FUTURE, OnlineScoring, score_waiting
from ragauge.monitor.trace_scoring import _judged_ndcg
from ragauge.store.database import Store
from ragauge.store.scoring_queue import (
    LEASE_SECONDS,
    Budget,
    DayOfScoring,
    ScoringQueue,
    TraceResult,
)
from ragauge.tracing.recording import record_spans
from tests.llm.stand_in import StandIn, error
from tests.tracing.spans import documents, query, span

SEEN = []


def chunk_share(sample: Sample) -> float:
    SEEN.append(sample.id)
    return len(sample.contexts) / 4


OWN = ServeOptions(metrics=(f"{__name__}:chunk_share",))


@pytest.fixture(autouse=True)
def nothing_seen():
    SEEN.clear()


def record(store, count, **details):
    made = [query(**details) for _ in range(count)]
    record_spans(store, [each for spans in made for each in spans])
    return [spans[0].trace_id for spans in made]


def with_llm(server, **options):
    judge = {"judge": ("openai:m",), "base_url": server.url, "metrics": ("answer_relevance",)}
    return ServeOptions(**judge, **options)


def test_several_servers_score_each_trace_once(any_store):
    ids = record(any_store, 30)

    def one_server(_):
        with Store() as own:
            return score_waiting(own, OWN)

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(one_server, range(3))) == 30
    assert sorted(SEEN) == ids
    found = summarize_traffic(any_store)["scores"]["chunk_share"]
    assert (found.mean, found.scored) == (0.25, 30)


def test_a_late_span_rescores_only_if_it_changes_the_sample(any_store):
    (trace_id,) = record(any_store, 1)
    late = [
        span(8, None, None, 1, trace=trace_id),
        span(9, "RETRIEVER", documents("b"), 1, trace=trace_id),
    ]
    for spans, calls, mean in (([], 1, 0.25), (late[:1], 1, 0.25), (late, 2, 0.5), (late, 2, 0.5)):
        record_spans(any_store, spans)
        score_waiting(any_store, OWN)
        found = summarize_traffic(any_store)["scores"]["chunk_share"]
        assert (len(SEEN), found.mean, found.scored) == (calls, mean, 1)


def test_a_dead_servers_trace_passes_on_and_its_late_result_is_ignored(any_store):
    (trace_id,), now = record(any_store, 1), time.time()
    dead, heir = ScoringQueue(any_store), ScoringQueue(any_store)
    (job,) = dead.claim(5, now, Budget(), FAR_FUTURE)
    assert heir.claim(5, now + LEASE_SECONDS - 1, Budget(), FAR_FUTURE) == []
    assert heir.claim(5, now + LEASE_SECONDS + 1, Budget(), FAR_FUTURE) == [
        job._replace(attempts=1)
    ]
    dead.finish(job, TraceResult({"own": Score.of(1)}), now, DayOfScoring())
    assert heir.result(trace_id) is None


def test_a_trace_that_keeps_killing_the_server_is_given_up(store):
    (trace_id,) = record(store, 1)
    for attempt in range(3):
        assert ScoringQueue(store).claim(1, 100.0 * attempt, Budget(), FAR_FUTURE)
    score_waiting(store, OWN)
    assert (SEEN, load_trace(store, trace_id).scores["chunk_share"].status) == ([], "failed")


def test_a_share_is_the_same_traces_everywhere_and_the_rest_leave_the_queue(store):
    ids = record(store, 200)
    assert 20 < score_waiting(store, ServeOptions(metrics=OWN.metrics, share=0.2)) < 60
    ScoringQueue(store, 0.2).drop_unsampled(FAR_FUTURE)
    assert score_waiting(store, OWN) == 0
    assert "outside the share" in load_trace(store, min(set(ids) - set(SEEN))).unscored_because


def test_hidden_content_is_skipped_with_its_cure_and_costs_nothing(store):
    (hidden,) = record(store, 1, answer="__REDACTED__", question="__REDACTED__")
    record_spans(store, [span(1, "CHAIN", {"input.value": "Hi"})])
    score_waiting(store)
    assert "redact hook" in load_trace(store, hidden).scores["faithfulness"].reason
    scores = summarize_traffic(store)["scores"]
    assert {(found.mean, found.skipped) for found in scores.values()} == {(None, 2)}
    assert ScoringQueue(store).today(time.time()).traces == 0


def test_a_paid_judge_stops_at_the_days_budget_across_restarts(any_store):
    Path("ragauge.toml").write_text("[prices]\nm = { input = 1000 }")
    record(any_store, 1)
    with StandIn() as server:
        score_waiting(any_store, with_llm(server))
        price = ScoringQueue(any_store).today(time.time()).cost
        record(any_store, 9)
        options = with_llm(server, daily_budget=4.5 * price)
        assert [score_waiting(any_store, options) for _ in range(2)] == [3, 0]
    status = OnlineScoring(any_store, options).status(time.time())
    assert (status["waiting"], status["budget_spent"]) == (6, True)
    assert status["cost_today"] == pytest.approx(4 * price)


def test_yesterdays_backlog_leaves_half_of_the_budget_for_today(store):
    record(store, 10)
    queue, tomorrow = ScoringQueue(store), time.time() + 86_400
    while jobs := queue.claim(1, tomorrow, Budget(traces=6), tomorrow):
        queue.finish(jobs[0], TraceResult({}), tomorrow, DayOfScoring(1))
    assert queue.waiting() == 7


def test_a_judge_that_cannot_work_loses_no_trace(store):
    record(store, 2)
    with StandIn(lambda call: error(401, "bad key")) as server:
        scoring = OnlineScoring(store, with_llm(server))
        time.sleep(1)  # until the traces are due
        asyncio.run(scoring.run(lambda: scoring.problem is not None, lambda: False))
    assert "key" in scoring.problem
    assert score_waiting(store, OWN) == 2


def test_a_metric_that_needs_gold_is_refused(store):
    with pytest.raises(InputError, match="no reference"):
        OnlineScoring(store, ServeOptions(metrics=("context_recall",)))


@pytest.mark.parametrize(("verdicts", "ndcg"), [("10", 1), ("01", 0.6309), ("00", 0), ("", 0)])
def test_ndcg_from_the_judges_verdicts(verdicts, ndcg):
    chunks = tuple(ChunkRelevance(verdict == "1") for verdict in verdicts)
    assert _judged_ndcg(Score.of(0.5, chunks=chunks)).value == pytest.approx(ndcg, abs=1e-4)
