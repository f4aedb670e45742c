import random

import pytest

from ragauge.monitor.measures import known_labels, series, summarize_traffic
from ragauge.store.trace_search import TraceFilter, search_traces
from ragauge.store.traces import ROOT_WAIT_SECONDS, TraceRecords
from ragauge.tracing.recording import record_spans, summarizer
from tests.tracing.spans import START, TRACE, query, span

DAY = 86_400


def test_the_order_and_repeats_of_spans_change_nothing(any_store):
    chance = random.Random(1)
    traces = {
        project: [
            query(START + 400 * n, seconds=n + 1, project=project, scores={"own": n / 4})
            for n in range(5)
        ]
        for project in ("tidy", "shuffled")
    }
    record_spans(any_store, [each for spans in traces["tidy"] for each in spans])
    arrivals = [each for spans in traces["shuffled"] for each in spans] * 2
    chance.shuffle(arrivals)
    for each in arrivals:
        record_spans(any_store, [each])

    tidy, shuffled = (summarize_traffic(any_store, project=name) for name in traces)
    assert tidy.pop("scores") == shuffled.pop("scores")
    assert tidy == pytest.approx(shuffled)
    assert (tidy["traces"], tidy["spans"], tidy["tokens_per_query"]) == (5, 20, 120)
    assert known_labels(any_store)["model"] == ["gpt-4o-mini"]
    assert len(search_traces(any_store, TraceFilter(metric="own")).traces) == 10


def test_percentiles_are_within_a_hundredth(store):
    record_spans(store, [each for n in range(1, 101) for each in query(seconds=n / 10)])
    summary = summarize_traffic(store)
    names = ("latency_p50", "latency_p95", "latency_p99", "retrieval_latency_p50")
    assert [summary[name] for name in names] == pytest.approx([5, 9.5, 9.9, 1.25], rel=0.01)


def test_any_stretch_of_time_counts_exactly_its_traces(store):
    chance = random.Random(2)
    times = [START + chance.randrange(40 * DAY) for _ in range(150)]
    record_spans(store, [span(1, at=at, trace=f"{n + 1:032x}") for n, at in enumerate(times)])
    for _ in range(25):
        since, until = sorted(START + 300 * chance.randrange(40 * 288) for _ in range(2))
        assert summarize_traffic(store, since, until)["traces"] == sum(
            since <= t < until for t in times
        )
    january = sum(at < 1_801_440_000 for at in times)
    months = series(store, START, START + 40 * DAY, "month")
    assert [point["traces"] for point in months] == [january, 150 - january]


def test_a_trace_whose_root_never_comes_counts_once_it_is_quiet(any_store, monkeypatch):
    monkeypatch.setattr("time.time", lambda: START)
    record_spans(any_store, query()[:-1])
    records = TraceRecords(any_store)
    assert records.settle(START + 1, summarizer()) == summarize_traffic(any_store)["queries"] == 0
    assert records.settle(START + ROOT_WAIT_SECONDS, summarizer()) == 1
    assert summarize_traffic(any_store)["tokens"] == 120


def test_a_long_trace_sent_span_by_span_is_seldom_read_again(store):
    records, read = TraceRecords(store), []

    def summarize(spans):
        read.append(len(spans))
        return summarizer()(spans)

    for number in [*range(2, 201), 1]:
        records.add([span(number, "TOOL", parent=None if number == 1 else 1)], [], summarize)
    assert read[32:] == [64, 128, 200]
    assert records.summary(TRACE).tool_calls == 200


def test_filters_and_pages(any_store):
    made = [
        query(START + 1, question="100% sure?", error="broke", scores={"own": 0.2}),
        query(START + 2, question="Где ВОЗВРАТ?", model="other", scores={"own": 0.9}),
        query(START + 2, question="1000 sure", seconds=9, chunks=()),
    ]
    record_spans(any_store, [each for spans in made for each in spans])
    ids = [spans[0].trace_id for spans in made]

    def found(**wanted):
        return [
            ids.index(t.trace_id) for t in search_traces(any_store, TraceFilter(**wanted)).traces
        ]

    assert found() == [2, 1, 0]
    assert found(text="100%") == found(flags=("error",)) == found(metric="own", below=0.5) == [0]
    assert (
        found(text="возврат где") == found(text=ids[1]) == found(metric="own", model="other") == [1]
    )
    assert found(slower_than=5) == found(flags=("empty_retrieval",), since=START + 2) == [2]
    pages, cursor = [], None
    for _ in ids:
        traces, cursor = search_traces(any_store, TraceFilter(), cursor, limit=1)
        pages += [each.trace_id for each in traces]
    assert (pages, cursor) == (ids[::-1], None)
