import asyncio
import inspect
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace as Object

import pytest
from opentelemetry import trace as otel
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from ragauge import Chunk, Sample, Score, span, trace
from ragauge.tracing.api import current_span, tracer_provider
from ragauge.tracing.evaluation import record_evaluation
from ragauge.tracing.samples import to_sample
from ragauge.tracing.views import SpanView, view_trace


def parent_names(spans):
    names = {each.span_id: each.name for each in spans.values()}
    return {name: names.get(each.parent_id) for name, each in spans.items()}


def test_a_decorated_pipeline_becomes_a_sample(finished):
    @trace(kind="retrieval")
    def search(query, top_k=3):
        return [{"id": 7, "text": "Five days.", "score": 0.5, "source": "faq.md"}, "Or six."]

    @trace(kind="generation")
    def write(prompt, model, temperature=0.2):
        usage = Object(prompt_tokens=12, completion_tokens=3)
        return Object(usage=usage, choices=[Object(message=Object(content="Five."))])

    @trace
    def ask(question):
        return write(search(question)[1], "small").choices[0].message.content

    assert ask("How long?") == "Five."
    spans = finished()
    assert parent_names(spans) == {"ask": None, "search": "ask", "write": "ask"}
    retrieval, generation = SpanView(spans["search"]).outline(), SpanView(spans["write"]).outline()
    assert (retrieval["k_asked"], retrieval["k_returned"]) == (3, 2)
    wanted = {"model": "small", "input_tokens": 12, "output_tokens": 3, "temperature": 0.2}
    assert generation.items() >= wanted.items()
    assert to_sample(view_trace(spans.values())).sample.to_record() == {
        "id": spans["ask"].trace_id,
        "question": "How long?",
        "contexts": [
            {"id": "7", "source": "faq.md", "score": 0.5, "text": "Five days."},
            "Or six.",
        ],
        "answer": "Five.",
    }


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ([Chunk("a", id="1", page=2)], {"id": "1", "page": 2, "text": "a"}),
        ([Object(page_content="a", metadata={"source": "s"})], {"source": "s", "text": "a"}),
        ([(Object(page_content="a"), 0.25)], {"score": 0.25, "text": "a"}),
        ([("k", "a")], {"id": "k", "text": "a"}),
        ({"ids": [["k"]], "documents": [["a"]]}, {"id": "k", "text": "a"}),
        (Object(points=[Object(id=4, payload={"text": "a"})]), {"id": "4", "text": "a"}),
        ("a", "a"),
    ],
)
def test_retrievers_results_are_read_as_chunks(finished, returned, expected):
    trace("search", kind="retrieval")(lambda: returned)()
    assert [chunk.to_record() for chunk in SpanView(finished()["search"]).documents] == [expected]


def test_hundreds_of_chunks_are_all_kept(finished):
    with span("search", "retrieval", documents=[{"id": n, "text": f"t{n}"} for n in range(500)]):
        pass
    assert SpanView(finished()["search"]).documents == [f"t{n}" for n in range(500)]


def test_threads_and_pools_keep_each_request_in_its_own_trace(finished):
    pool, both_open = ThreadPoolExecutor(1), threading.Barrier(2)

    def step(name):
        with span(name):
            pass

    def request(name):
        with span(name):
            both_open.wait()
            pool.submit(step, f"{name}-task").result()
            helper = threading.Thread(target=step, args=[f"{name}-thread"])
            helper.start()
            helper.join()
            both_open.wait()

    with ThreadPoolExecutor(2) as requests:
        list(requests.map(request, "ab"))
    pool.submit(step, "later").result()
    assert parent_names(finished()) == {
        "a": None,
        "a-task": "a",
        "a-thread": "a",
        "later": None,
        "b": None,
        "b-task": "b",
        "b-thread": "b",
    }


def test_a_worker_thread_leaves_the_trace_that_started_it(finished):
    request_over = threading.Event()
    worker = threading.Thread(target=lambda: (request_over.wait(), trace("job")(lambda: 1)()))
    with span("request"):
        worker.start()
    request_over.set()
    worker.join()
    assert parent_names(finished()) == {"request": None, "job": None}


def test_concurrent_tasks_nest_under_their_own_callers(finished):
    async def request(name):
        async with span(name):
            await asyncio.sleep(0)
            await trace(f"{name}-step")(asyncio.sleep)(0)

    async def main():
        await asyncio.gather(request("a"), request("b"))

    asyncio.run(main())
    assert parent_names(finished()) == {"a": None, "b": None, "a-step": "a", "b-step": "b"}


def test_a_stream_is_current_only_while_it_runs(finished):
    @trace(kind="generation")
    def stream():
        with span("inner"):
            yield "Five "
            with span("innermost"):
                reply = yield "days"
        yield reply
        return "done"

    assert inspect.isgeneratorfunction(stream)
    pieces = stream()
    next(pieces)
    with span("consumer"):
        next(pieces)
    assert pieces.send(".") == "."
    with pytest.raises(StopIteration, match="done"):
        next(pieces)
    spans = finished()
    wanted = {"stream": None, "inner": "stream", "innermost": "inner", "consumer": None}
    assert parent_names(spans) == wanted
    assert spans["stream"].attributes["output.value"] == "Five days."
    assert current_span() is None


def test_an_abandoned_stream_ends_without_an_error(finished):
    closed = []

    @trace
    async def stream():
        try:
            yield "one"
            yield "two"
        finally:
            closed.append(True)

    async def main():
        pieces = stream()
        await anext(pieces)
        await pieces.aclose()

    asyncio.run(main())
    ended = finished()["stream"]
    assert (ended.attributes["output.value"], ended.error, closed) == ("one", None, [True])


def test_a_returned_generator_keeps_its_caller_open(finished):
    @trace(kind="generation")
    def tokens():
        yield {"choices": [{"delta": {"content": "Hi"}}], "model": "m"}
        yield {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 1}}

    assert len(list(trace("handler")(lambda: tokens())())) == 2
    spans = finished()
    assert parent_names(spans) == {"handler": None, "tokens": "handler"}
    view = SpanView(spans["tokens"])
    assert (view.output, view.model, view.input_tokens) == ("Hi", "m", 5)
    assert to_sample(view_trace(spans.values())).sample.answer == "Hi"


def test_an_exception_is_recorded_and_passed_on_unchanged(finished):
    problem = TimeoutError("slow")

    @trace
    def fail():
        raise problem

    with pytest.raises(TimeoutError) as raised:
        fail()
    assert raised.value is problem
    assert finished()["fail"].error == "TimeoutError: slow"


def test_no_value_can_break_the_app(finished):
    class Hostile(Exception):
        def __getattr__(self, name):
            raise RuntimeError(name)

        def __str__(self):
            raise RuntimeError

    cycle = []
    cycle.append(cycle)
    values = [Hostile(), cycle, "cut \ud83d", {(1, 2): float("nan")}, 2**80, iter("ab"), b"\xff"]
    for kind in ("chain", "retrieval", "generation", "nonsense"):
        for value in values:
            assert trace(kind=kind)(lambda given: given)(value) is value
    with pytest.raises(Hostile), span("odd", metadata=5, k="many", colour="red"):
        raise Hostile
    finished()
    assert len(finished.all) == 4 * len(values) + 1
    assert next(values[5]) == "a"


def test_inputs_are_copied_at_the_call_and_leave_out_secrets(finished):
    class Client:
        def __repr__(self):
            return "Client(key='sk-1')"

    @trace
    def chat(messages, client, api_key):
        messages.append("later")

    chat(["first"], Client(), api_key="sk-2")
    recorded = json.loads(finished()["chat"].attributes["input.value"])
    assert recorded == {"messages": ["first"], "client": "<Client>"}


def test_seeding_the_random_module_does_not_repeat_ids(finished):
    ids = set()
    for _ in range(2):
        random.seed(0)
        ids.add(span("a").trace_id)
    assert len(ids) == 2


def test_the_apps_own_tracer_is_joined_and_left_alone(finished):
    theirs, provider, global_one = (
        InMemorySpanExporter(),
        TracerProvider(),
        otel.get_tracer_provider(),
    )
    provider.add_span_processor(SimpleSpanProcessor(theirs))
    tracer = provider.get_tracer("app")
    with tracer.start_as_current_span("http") as request, span("ours"):
        assert otel.get_current_span() is request
    assert [each.name for each in theirs.get_finished_spans()] == ["http"]
    assert otel.get_tracer_provider() is global_one
    (ours,) = finished().values()
    assert (int(ours.trace_id, 16), ours.is_root) == (request.context.trace_id, True)


def test_an_instrumentors_spans_interleave_with_ours_without_limits(finished):
    tracer = tracer_provider().get_tracer("library")
    many = {f"key{n}": n for n in range(1000)}
    with (
        span("a"),
        tracer.start_as_current_span("b", attributes=many),
        span("c"),
        tracer.start_as_current_span("d"),
    ):
        pass
    spans = finished()
    assert parent_names(spans) == {"a": None, "b": "a", "c": "b", "d": "c"}
    assert len({each.trace_id for each in spans.values()}) == 1
    assert spans["b"].attributes == many


def test_an_evaluation_is_recorded_only_inside_a_trace(finished):
    sample = Sample(answer="Five days [2].", contexts=["a", Chunk("b", source="faq.md")])
    scores = {"faithfulness": Score.of(0.5), "correct": Score.skipped("no reference")}
    record_evaluation(sample, scores, "local", 0.25)
    assert finished() == {}
    with span("ask"):
        record_evaluation(sample, scores, "local", 0.25)
    outline = SpanView(finished()["ragauge.score"]).outline()
    assert outline["seconds"] == pytest.approx(0.25, abs=0.2)
    wanted = {"scores": {"faithfulness": 0.5}, "judge": "local", "cited_sources": ["faq.md"]}
    assert outline.items() >= wanted.items()
