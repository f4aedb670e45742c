"""Whatever a span holds, it is stored, and everything that reads traces goes on working."""

import json
import os
import random

from ragauge.store.trace_records import Event, Span
from ragauge.tracing.live import KINDS
from ragauge.tracing.samples import to_sample
from ragauge.tracing.views import view_trace
from tests.server.sending import send
from tests.tracing.spans import START

TRACES = int(os.environ.get("FUZZ_TRACES", 100))
PLAIN_KEYS = """
input.value output.value output.mime_type metadata session.id tool.name error.type llm.model_name
llm.cost.total llm.invocation_parameters llm.token_count.prompt llm.token_count.completion
llm.token_count.prompt_details.cache_read llm.request.type reranker.query reranker.top_k
gen_ai.operation.name gen_ai.request.model gen_ai.request.temperature gen_ai.usage.input_tokens
gen_ai.input.messages gen_ai.output.messages gen_ai.retrieval.documents gen_ai.tool.call.result
traceloop.span.kind traceloop.entity.input traceloop.entity.output service.name service.version
ragauge.k_returned ragauge.version ragauge.judge ragauge.cited_sources ragauge.feedback.thumbs
db.query.result.document db.query.result.metadata db.query.result.score exception.type
""".split()
LISTED_KEYS = {
    "retrieval.documents.{}.document.": "id content score metadata",
    "reranker.output_documents.{}.document.": "id content score",
    "llm.input_messages.{}.message.": "role content contents.0.message_content.text",
    "llm.output_messages.{}.message.": "role content",
    "gen_ai.prompt.{}.": "role content",
    "gen_ai.completion.{}.": "role content",
    "evaluations.{}.evaluation.": "name score",
}
INDEXES = ("0", "0", "0", "1", "-1", "x", "²", "9" * 5000)
WORDS = """
messages role user assistant tool content documents results output kwargs args type text parts
question answer choices message metadata source page score id history chat faithfulness gpt-4o
""".split()
SCALARS = (
    *(True, False, 0, 1, -1, 0.5, 2**63 - 1, 1e308, -1e308, 5e-324, float("nan"), float("inf")),
    *(
        "",
        " ",
        "\0",
        "🚤 泊位",
        "<b>",
        "{",
        "[1] cited",
        "__REDACTED__",
        "1e999",
        "nan",
        "9" * 5000,
    ),
    *(
        '"\\ud83d"',
        '{"text": "\\ud83d"}',
        "[" * 5000,
        "[" * 300 + "]" * 300,
        "a/b",
        "a:b",
        "ndcg@0",
    ),
)
MOMENTS = (*[START * 10**9] * 6, 0, 1, 2**63 - 1, 2**64 - 1)


def value(chance, depth=3):
    shape = chance.choice(
        ("scalar", "scalar", "word", "list", "object", "json")[: 6 if depth else 3]
    )
    if shape in ("scalar", "word"):
        return chance.choice(SCALARS if shape == "scalar" else WORDS)
    if shape == "json":
        return json.dumps(value(chance, depth - 1))
    items = [value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if shape == "list" else {chance.choice(WORDS): item for item in items}


def attributes(chance, most):
    keys = chance.sample(PLAIN_KEYS, chance.randrange(most))
    for prefix in chance.sample(sorted(LISTED_KEYS), chance.randrange(3)):
        keys += [prefix.format(chance.choice(INDEXES)) + end for end in LISTED_KEYS[prefix].split()]
    return {key: value(chance) for key in keys}


def odd_trace(chance):
    trace_id = chance.randbytes(16).hex()
    return [
        Span(
            trace_id,
            f"{number:016x}",
            chance.choice(("step", "", "\0", "ragauge.feedback")),
            chance.choice(MOMENTS),
            chance.choice(MOMENTS),
            chance.choice((None, f"{chance.randint(1, 4):016x}")),
            error=chance.choice((None, None, None, "\0 timeout")),
            attributes={"openinference.span.kind": chance.choice([*KINDS.values(), ""])}
            | attributes(chance, 16),
            events=tuple(
                Event("db.query.result", chance.choice(MOMENTS), attributes(chance, 16))
                for _ in range(chance.random() < 0.2)
            ),
            resource=attributes(chance, 6),
        )
        for number in range(1, chance.randint(2, 5))
    ]


def test_a_sample_lacks_a_part_exactly_when_it_says_why():
    chance = random.Random(1)
    for _ in range(10 * TRACES):
        spans = odd_trace(chance)
        sample, gaps = to_sample(views := view_trace(spans))
        assert len(views) == len(spans)
        for name in ("question", "contexts", "answer"):
            assert (getattr(sample, name) is None) == (name in gaps)


def test_odd_spans_are_stored_shown_and_counted(any_store, serve):
    chance, client = random.Random(2), serve(any_store)
    for _ in range(TRACES):
        spans = odd_trace(chance)
        assert send(client, spans).status_code == 200
        if client.get(f"/api/v1/traces/{spans[0].trace_id}").status_code == 404:
            assert {span.name for span in spans} == {"ragauge.feedback"}
            continue
        page = f"/traces/{spans[0].trace_id}"
        assert client.get(f"/api/v1{page}").status_code == 200
        assert client.get(page, params={"span": chance.choice(spans).span_id}).status_code == 200
        assert client.post(f"{page}/keep", data={"dataset": "odd"}).status_code in (303, 400)
    client.app.state.monitor.alerts.evaluate(START + 60)
    for path in (
        *("/traces", "/monitor", "/metrics", "/datasets/odd", "/datasets/odd/rows"),
        *("/api/v1/summary?by=project,model,version", f"/api/v1/measures?until={START + 60}"),
    ):
        assert client.get(path).status_code == 200, path
