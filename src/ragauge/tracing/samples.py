"""A trace as a sample, so that it meets the same judges and metrics as a test set's row."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from ragauge.core.sample import FIELDS, Chunk, Sample, Turn
from ragauge.tracing.messages import answer_in, last_question, parsed, question_in, tool_chunks
from ragauge.tracing.redaction import REDACTED
from ragauge.tracing.views import SpanView, outside

SESSION_KEYS = (
    "session.id",
    "gen_ai.conversation.id",
    "traceloop.association.properties.session_id",
)
NOT_THE_APP = ("evaluation", "guardrail")
_WRAPPERS = ("chain", "agent", "other")
_UNRECORDED = re.compile(r"<\w+>")  # an object with no JSON form, such as an HTTP response
_CAPTURE_CURE = (
    "turn on content capture in the app: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, "
    "TRACELOOP_TRACE_CONTENT, or the span's inputs and output"
)
_REDACTION_CURE = (
    "mask only the private parts, with a redact hook, in place of content=False or "
    "OPENINFERENCE_HIDE_*"
)
NO_RETRIEVAL = (
    'this route did no retrieval; if it does, trace that step with kind="retrieval" or an '
    "instrumentor"
)


class TraceSample(NamedTuple):
    """`gaps` says why the sample lacks its question, contexts or answer, and what would cure it."""

    sample: Sample
    gaps: dict[str, str]


def to_sample(views: list[SpanView]) -> TraceSample:
    """`views` is what `view_trace` returns."""
    own = outside(views, *NOT_THE_APP)
    question, history = find_question(own) or (None, ())
    answer = find_answer(own)
    contexts, contexts_gap = _find_contexts(own)
    gaps = {
        "question": _gap("question", [question]),
        "answer": _gap("answer", [answer]),
        "contexts": contexts_gap,
    }
    if answer is None and any(view.span.error and view.depth == 0 for view in views):
        gaps["answer"] = "the request failed before it was answered; it counts as an error"
    has_ids = bool(contexts) and all(chunk.id is not None for chunk in contexts)
    sample = Sample(
        id=views[0].span.trace_id,
        group=first_label(views, *SESSION_KEYS),
        question=None if gaps["question"] else question,
        history=tuple(turn for turn in history if turn.content != REDACTED),
        contexts=None if contexts_gap else tuple(contexts),
        retrieved_ids=tuple(str(c.id) for c in contexts) if contexts_gap and has_ids else None,
        answer=None if gaps["answer"] else answer,
        tools=tuple(view.tool_name for view in own if view.kind == "tool") or None,
        metadata=_metadata(views[0]),
    )
    return TraceSample(sample, {name: gap for name, gap in gaps.items() if gap})


def find_question(views: list[SpanView]) -> tuple[str, tuple[Turn, ...]] | None:
    """The outermost input is the user's; a search may be reworded, and a prompt is a template."""
    steps = [view for view in views if view.kind in ("retrieval", "tool", "generation")]
    first_step = min((view.span.start_ns for view in steps), default=float("inf"))
    for view in views:
        is_outer = view.kind in _WRAPPERS and (view.depth == 0 or view.span.start_ns <= first_step)
        if is_outer and (found := _question_of(view)):
            return found
    for kind in ("retrieval", "rerank", "generation"):
        for view in steps if kind != "rerank" else views:
            if view.kind == kind and (found := _question_of(view)):
                return found
    return None


def find_answer(views: list[SpanView]) -> str | None:
    """What the outermost span returned, or else what the last model said."""
    steps = [view for view in views if view.kind in ("retrieval", "generation")]
    generations = sorted((v for v in steps if v.kind == "generation"), key=lambda v: v.span.end_ns)
    if not views or (views[0].span.error and views[0].span.is_root):
        return None
    around = [views[0], *reversed(list(generations[-1].ancestors()))] if generations else views[:1]
    if not generations:
        around += [view for view in views if view.kind in ("chain", "agent")][:1]
    for view in around:
        if view.kind in _WRAPPERS and (answer := _answer_of(view)) is not None:
            return answer
    return _answer_of(generations[-1]) if generations else None


def final_retrievals(views: list[SpanView]) -> list[SpanView]:
    """The spans whose documents reached the model: every retrieval, or what reranked them."""
    rerankers = [view for view in views if view.kind == "rerank" and view.documents is not None]
    reranked_until = max((view.span.end_ns for view in rerankers), default=-1)
    chosen: list[SpanView] = []
    for view in views:
        if view.kind != "retrieval" or view.span.error or view.span.start_ns <= reranked_until:
            continue
        # A retriever that wraps another, to merge or to filter, has the last word.
        outer = chosen[-1] if chosen and chosen[-1] in view.ancestors() else None
        if outer is None:
            chosen.append(view)
        elif outer.documents is None and view.documents is not None:
            chosen[-1] = view
    return [*_last_stage(rerankers), *chosen]


def first_label(views: list[SpanView], *keys: str) -> str | None:
    for view in views:
        if (value := view.get(*keys)) not in (None, REDACTED):
            return str(value)
    return None


def _last_stage(rerankers: list[SpanView]) -> list[SpanView]:
    if len(rerankers) < 2:
        return rerankers
    last = max(rerankers, key=lambda view: view.span.end_ns)
    its_input = set(last.listed_documents("reranker.input_documents."))
    return [v for v in rerankers if v is last or not its_input.issuperset(v.documents or ())]


def _question_of(view: SpanView) -> tuple[str, tuple[Turn, ...]] | None:
    if view.kind not in ("retrieval", "rerank") and (
        found := last_question(view.messages("input"))
    ):
        return found
    value = parsed(view.input)
    if found := question_in(value):
        return found
    # A traced function's arguments, under names of the app's own.
    texts = [v for v in value.values() if isinstance(v, str)] if isinstance(value, dict) else []
    return question_in(texts[0]) if len(texts) == 1 and view.kind == "retrieval" else None


def _answer_of(view: SpanView) -> str | None:
    if turns := view.messages("output"):
        return turns[0].content if view.kind == "generation" else turns[-1].content
    is_text = view.get("output.mime_type") != "application/json" and view.get("output.value")
    value = parsed(view.output)
    if not is_text and isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            value = msgspec.json.decode(value, type=str)
        if _UNRECORDED.fullmatch(value):
            return None
    answer = answer_in(value)
    # Text that happens to be JSON, as from a model that was told to answer in it.
    return view.output if answer is None and is_text and _is_final(view) else answer


def _is_final(view: SpanView) -> bool:
    return view.kind == "generation" or view.depth == 0


def _find_contexts(views: list[SpanView]) -> tuple[list[Chunk], str | None]:
    retrievals = final_retrievals(views)
    found: list[Chunk] = []
    seen: set[str] = set()

    def gather(chunks: list[Chunk]) -> None:
        # Two searches often find the same chunk. One that returns it twice is left as it is.
        found.extend(chunk for chunk in chunks if not chunk or chunk not in seen)
        seen.update(chunks)

    for view in retrievals:
        gather(view.documents or [])
    texts: list[str | None] = [chunk.text or None for chunk in found]
    if any(texts):  # among chunks that have text, a blank one is just blank
        texts = [text for text in texts if text]
    unread = [view for view in retrievals if view.documents is None]
    texts += [REDACTED if view.output == REDACTED else None for view in unread]

    tools = [view for view in views if view.kind == "tool" and not view.span.error]
    searching = {id(outer) for view in retrievals if view.documents for outer in view.ancestors()}
    # A tool that wraps a retriever returns the same chunks again, as one string.
    outputs = [(v.tool_name, v.output) for v in tools if v.output and id(v) not in searching]
    for name, output in outputs:
        gather(tool_chunks(name, output))
        texts.append(output)

    if not retrievals and not outputs:
        if any(view.kind == "retrieval" for view in views):
            return [], "the retrieval failed, and counts as an error"
        return [], _gap("tools' output", [None]) if tools else NO_RETRIEVAL
    return found, _gap("retrieved text", texts)


def _gap(what: str, texts: list[str | None]) -> str | None:
    if REDACTED in texts:
        return f"the {what} was redacted; {_REDACTION_CURE}"
    return f"the {what} was not captured; {_CAPTURE_CURE}" if None in texts else None


def _metadata(root: SpanView) -> dict[str, Any]:
    given = parsed(root.get("metadata"))
    return {k: v for k, v in given.items() if k not in FIELDS} if isinstance(given, dict) else {}
