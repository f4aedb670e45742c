"""Whatever a server sends, a row is scored on a whole and valid reply, or it fails."""

import json
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from ragauge.core.findings import Inquiry, Need, Rubric
from ragauge.core.sample import Sample
from ragauge.judges.llm.plan import plan_requests
from ragauge.judges.llm.request import Request
from ragauge.judges.llm.sheet import Sheet
from ragauge.models.chat.dialects import OllamaDialect, OpenAiDialect
from ragauge.models.chat.providers import find_endpoint
from ragauge.models.chat.replies import json_object_in, without_thoughts
from ragauge.models.chat.statuses import Lost, error_in, explain
from tests.llm.literal import literal
from tests.llm.stand_in import Call, completion

STEADY = settings(derandomize=True, database=None, deadline=None)
SAMPLE = Sample(
    question="What about Cats?",
    contexts=["Cats purr. Cats nap.", "Dogs bark."],
    answer="Cats purr. Cats fly.",
    reference="Cats nap. Cats hunt.",
)
WORDS = "S1 S9 A1 A3 C1 none yes no supported declines verdict evidence error message code type"
WORD = st.sampled_from(WORDS.split()) | st.text(max_size=4)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORD, inner, max_size=3),
    max_leaves=5,
)


@cache
def exchanges():
    """Every kind of task, with a right reply to each request."""
    sheet = Sheet(SAMPLE)
    rubrics = (Rubric(name="kind", criteria="Is it kind?"),)
    requests = [Request(sheet, tasks) for tasks in plan_requests(sheet, Inquiry(~Need(0), rubrics))]
    bodies = ({"messages": [{"content": r.text}], "format": r.schema} for r in requests)
    return list(zip(requests, (literal(Call(0, "", {}, body)) for body in bodies), strict=True))


@st.composite
def damaged(draw, node):
    """A copy with one part, at any depth, dropped, added or replaced."""
    if not (isinstance(node, dict | list) and node) or draw(st.integers(0, 9)) == 0:
        return draw(ANY_JSON)
    is_object, copy = isinstance(node, dict), node.copy()
    key = draw(st.sampled_from(list(node) if is_object else range(len(node))))
    match draw(st.sampled_from(["descend"] * 4 + ["drop", "add"])):
        case "descend":
            copy[key] = draw(damaged(node[key]))
        case "drop":
            del copy[key]
        case "add" if is_object:
            copy[draw(WORD)] = node[key]
        case "add":
            copy.append(draw(damaged(node[key])))
    return copy


def findings_of(request, text):
    """`None` for a reply that is refused."""
    try:
        parsed = request.parse(json_object_in(without_thoughts(text)))
    except ValueError:
        return None
    found = (task.findings(parsed[task.name], request.sheet) for task in request.tasks)
    return {name: finding for each in found for name, finding in each.items()}


@STEADY
@given(st.data())
def test_a_damaged_reply_is_refused_or_accounts_for_everything(data):
    request, reply = data.draw(st.sampled_from(exchanges()))
    right = findings_of(request, json.dumps(reply))
    if (found := findings_of(request, json.dumps(data.draw(damaged(reply))))) is None:
        return
    assert found.keys() == right.keys()
    assert len(found.get("chunk_relevance", ())) == len(right.get("chunk_relevance", ()))
    for name in {"answer_support", "reference_support"} & found.keys():
        for claim in found[name].claims:
            assert claim.verdict in ("supported", "contradicted", "unsupported")
            assert claim.evidence or not claim.supported
            assert all(str(SAMPLE.contexts[at.context])[at.start : at.end] for at in claim.evidence)


@STEADY
@given(st.data(), st.text() | st.sampled_from(["```json\n", "<think>", "</think>", '{"', "}"]))
def test_text_around_a_reply_changes_no_verdict_and_a_part_of_one_has_none(data, noise):
    request, reply = data.draw(st.sampled_from(exchanges()))
    text = json.dumps(reply)
    cut = data.draw(st.integers(1, len(text) - 1))
    for wrapped in (noise + text, text + noise):
        assert findings_of(request, wrapped) in (None, findings_of(request, text))
    assert findings_of(request, noise + text[:cut]) is None


@STEADY
@given(st.data(), st.sampled_from([OpenAiDialect, OllamaDialect]), st.integers(200, 599))
def test_a_damaged_response_is_read_or_explained(data, kind, status):
    dialect = kind(endpoint := find_endpoint("openai:any", "http://127.0.0.1:1"))
    whole = completion(Call(0, f"/api/{dialect.path}", {}, {"model": "any"}), "{}").body
    failure = {"error": {"message": "No", "type": "any", "code": "any", "details": {}}}
    document = data.draw(damaged(whole) | damaged(failure) | damaged([failure]))
    if status != 200 or error_in(document):
        headers = data.draw(
            st.dictionaries(st.sampled_from(["retry-after", "retry-after-ms"]), WORD)
        )
        assert str(explain(endpoint, status, document, headers))
    try:
        read = dialect.read(document)
    except Lost:
        return
    assert isinstance(read.text, str) and min(read.input_tokens, read.output_tokens) >= 0
