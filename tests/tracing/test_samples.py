import json

import pytest

from ragauge.store.trace_records import Event
from ragauge.tracing.otlp_reading import decode_json
from ragauge.tracing.samples import to_sample
from ragauge.tracing.summaries import summarize
from ragauge.tracing.views import view_trace
from tests.tracing.spans import documents, query, span

ROOT = span(1, "CHAIN", {"input.value": "Q?", "output.value": "A."}, time=(0, 10))


def read(*spans):
    return to_sample(view_trace(spans))


def brief(*spans):
    return summarize(view_trace(spans))


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def test_every_retrieval_and_tool_gives_contexts_once():
    sample = read(
        ROOT,
        span(2, "RETRIEVER", documents("a", "b"), 1, (0, 1)),
        span(3, "RETRIEVER", documents("b", "c", "c"), 1, (1, 2)),
        span(4, "TOOL", {"tool.name": "clock", "output.value": "noon"}, 1, (2, 3)),
        span(5, "TOOL", {"tool.name": "broken", "output.value": "oops"}, 1, (3, 4), error="no"),
        span(6, "TOOL", {"tool.name": "search", "output.value": "d\ne"}, 1, (4, 5)),
        span(7, "RETRIEVER", documents("d", "e"), 6, (4, 5)),
    ).sample
    assert sample.contexts == ("a", "b", "c", "c", "d", "e", "noon")
    assert sample.tools == ("clock", "broken", "search")


def test_a_reranker_replaces_what_came_before_it():
    reranked = documents("c", "a", prefix="reranker.output_documents")
    assert read(
        ROOT,
        span(2, "RETRIEVER", documents("a", "b", "c"), 1, (0, 1)),
        span(3, "RERANKER", reranked, 1, (1, 2)),
        span(4, "RETRIEVER", documents("second hop"), 1, (3, 4)),
    ).sample.contexts == ("c", "a", "second hop")


def test_a_retriever_that_filters_another_has_the_last_word():
    outer, inner = (
        span(2, "RETRIEVER", documents("a"), 1),
        span(3, "RETRIEVER", documents(*"ab"), 2),
    )
    assert read(ROOT, outer, inner).sample.contexts == ("a",)


def test_a_search_tools_hits_keep_the_facts_beside_their_text():
    output = {"query": "q", "answer": "Yes", "results": [{"url": "u", "content": "c", "price": 5}]}
    tool = span(2, "TOOL", {"output.value": json.dumps({"output": output})}, 1, name="web")
    assert read(ROOT, tool).sample.to_record()["contexts"] == [
        {"source": "u", "text": "price: 5\nc"},
        {"source": "web", "text": "answer: Yes"},
    ]


@pytest.mark.parametrize("encode", [json.dumps, lambda value: value])
def test_otel_genai_names(encode):
    chat = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.cache_read.input_tokens": 400,
        "gen_ai.usage.output_tokens": 100,
        "gen_ai.conversation.id": "s1",
        "gen_ai.input.messages": encode([said("user", "Context: a. Question: Q?")]),
        "gen_ai.output.messages": encode([said("assistant", "A.")]),
    }
    retrieval = {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": "Q?",
        "gen_ai.retrieval.documents": encode([{"id": "d", "score": 0.5, "content": "a"}]),
    }
    spans = span(1, time=(0, 3)), span(2, None, retrieval, 1), span(3, None, chat, 1, (1, 3))
    sample = read(*spans).sample
    assert (sample.question, sample.answer, sample.group) == ("Q?", "A.", "s1")
    assert sample.contexts[0].to_record() == {"id": "d", "score": 0.5, "text": "a"}
    assert brief(*spans).cost == pytest.approx((600 * 2.5 + 400 * 1.25 + 100 * 10) / 1e6)


def test_openllmetry_names():
    def entity(kind, given, returned):
        sides = {"traceloop.entity.input": given, "traceloop.entity.output": returned}
        return {"traceloop.span.kind": kind} | {k: json.dumps(v) for k, v in sides.items()}

    found = {"documents": [{"page_content": "a", "metadata": {"source": "s"}}], "count": 1}
    retriever = entity("task", {"query": "Q?"}, found)
    hit = Event("db.query.result", 0, {"db.query.result.id": "7", "db.query.result.document": "b"})
    chat = {
        "llm.request.type": "chat",
        "gen_ai.completion.0.content": "A.",
        "gen_ai.usage.prompt_tokens": 8,
        "gen_ai.usage.completion_tokens": 2,
    }
    spans = (
        span(1, None, entity("workflow", {"args": ["Q?"], "kwargs": {}}, "A."), time=(0, 5)),
        span(2, None, {**retriever, "gen_ai.operation.name": "vector_db_retrieve"}, 1),
        span(3, None, {"db.system": "chroma"}, 1, (1, 2), events=(hit,)),
        span(4, None, chat, 1, (2, 5)),
    )
    sample = read(*spans).sample
    assert (sample.question, sample.contexts, sample.answer) == ("Q?", ("a", "b"), "A.")
    assert (sample.contexts[0].source, sample.contexts[1].id, brief(*spans).tokens) == (
        "s",
        "7",
        10,
    )


@pytest.mark.parametrize(
    "message",
    [
        lambda role, text: {"role": role, "content": text},
        lambda role, text: [role, text],
        lambda role, text: {"type": role, "data": {"type": role, "content": text}},
        lambda role, text: {"lc": 1, "kwargs": {"type": role, "content": [{"text": text}]}},
    ],
)
def test_a_conversation_gives_its_last_question_and_its_history(message):
    asked = [message(*turn) for turn in (("human", "Hi"), ("ai", "Hello"), ("human", "Q?"))]
    sides = {"input.value": asked, "output.value": [*asked, message("ai", "A.")]}
    sample = read(
        span(1, "CHAIN", {k: json.dumps({"messages": v}) for k, v in sides.items()})
    ).sample
    assert (sample.question, sample.answer) == ("Q?", "A.")
    assert sample.history == (("user", "Hi"), ("assistant", "Hello"))


def test_an_answer_may_be_json_or_begin_with_a_citation():
    for answer in ('{"days": 5}', "[1] says five days."):
        root = span(1, "CHAIN", {"input.value": "Q?", "output.value": answer})
        assert read(root).sample.answer == answer


def test_a_judges_own_model_call_is_not_the_answer_nor_the_apps_cost():
    own = span(2, "LLM", {"output.value": "A.", "llm.token_count.prompt": 5}, 1)
    judge = span(4, "LLM", {"output.value": "PASS", "llm.token_count.prompt": 900}, 3, (2, 3))
    spans = span(1, time=(0, 4)), own, span(3, "EVALUATOR", None, 1, (2, 3)), judge
    assert (read(*spans).sample.answer, brief(*spans).tokens) == ("A.", 5)


@pytest.mark.parametrize(
    ("attributes", "contexts", "gap"),
    [
        (documents(), (), None),
        ({"input.value": "Q?"}, (), None),
        ({"output.value": '{"documents": []}'}, (), None),
        ({}, None, "not captured; turn on"),
        ({"retrieval.documents.0.document.id": "d1"}, None, "not captured; turn on"),
        (documents("a", "__REDACTED__"), None, "redacted; mask only"),
        ({"input.value": "Q?", "output.value": "__REDACTED__"}, None, "redacted; mask only"),
    ],
)
def test_an_empty_retrieval_differs_from_a_hidden_one(attributes, contexts, gap):
    spans = ROOT, span(2, "RETRIEVER", attributes, 1)
    sample, gaps = read(*spans)
    assert sample.contexts == contexts
    assert gap in gaps["contexts"] if gap else not gaps
    assert bool(brief(*spans).empty_retrieval) == (contexts == ())


def test_a_route_without_retrieval_and_a_failed_request_say_so():
    assert "did no retrieval" in read(ROOT).gaps["contexts"]
    assert "failed" in read(span(1, "CHAIN", {"input.value": "Q?"}, error="500")).gaps["answer"]


def test_a_call_that_two_instrumentors_record_counts_once():
    call = {"llm.input_messages.0.message.content": "Q?", "llm.token_count.prompt": 10}
    summary = brief(
        ROOT,
        span(2, "CHAIN", None, 1, (0, 9)),
        span(3, "LLM", call, 2, (0, 4), name="ChatOpenAI"),
        span(4, "LLM", call, 1, (1, 3), name="ChatCompletion"),
        span(5, "LLM", call, 2, (5, 9), name="ChatOpenAI"),
        span(6, "LLM", call, 5, (6, 8), name="ChatCompletion"),
    )
    assert (summary.input_tokens, summary.generation_seconds) == (20, 8)


def test_faults_and_prices():
    assert brief(*query(answer="Sorry, I don't know.")).refusal
    assert not brief(*query()).refusal
    unknown = brief(*query(model="our-own-model"))
    assert (unknown.cost, unknown.unpriced, unknown.tokens) == (None, True, 120)
    slow = brief(ROOT, span(2, "TOOL", None, 1, error="ReadTimeout: 30 s"))
    assert (slow.timeout, slow.tool_failures, slow.error) == (True, 1, False)
    assert not brief(span(1, name="GET /health")).is_query


@pytest.mark.public_data
@pytest.mark.parametrize(
    ("name", "spans", "question", "answer", "contexts", "tools"),
    [
        ("langchain_rag", 18, "revenue", "$40.1 billion", 3, None),
        ("search_agent", 29, "AI trends", "Generative AI", 9, ("tavily_search", "tavily_extract")),
    ],
)
def test_real_traces(public_data, name, spans, question, answer, contexts, tools):
    batch = decode_json((public_data / "traces" / f"otlp_{name}.json").read_bytes())
    sample, gaps = read(*batch.spans)
    assert (len(batch.spans), len(sample.contexts), sample.tools, gaps) == (
        spans,
        contexts,
        tools,
        {},
    )
    assert question in sample.question and len(sample.question) < 50
    assert answer in sample.answer and not sample.answer.startswith("{")
