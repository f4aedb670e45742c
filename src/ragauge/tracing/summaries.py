"""A trace in brief: its times, tokens, cost and faults."""

import re
from collections.abc import Callable, Iterable

from ragauge.core.findings import Usage
from ragauge.models.prices import Tariff, tariff_of
from ragauge.store.trace_records import DEFAULT_PROJECT, TraceSummary
from ragauge.text.declining import is_declining, is_pleasantry
from ragauge.text.sentences import split_sentences
from ragauge.tracing.messages import number
from ragauge.tracing.redaction import REDACTED
from ragauge.tracing.samples import (
    NOT_THE_APP,
    SESSION_KEYS,
    final_retrievals,
    find_answer,
    find_question,
    first_label,
)
from ragauge.tracing.views import SpanView, outside

Tariffs = Callable[[str], Tariff | None]
LABEL_LENGTH = 200
TEXT_LENGTH = 2000
LONGEST_REFUSAL = 600
MAX_INLINE_SCORES = 50
_TIMEOUT = re.compile(r"timeout|timed out|deadline.?exceeded", re.IGNORECASE)


def summarize(views: list[SpanView], tariffs: Tariffs = tariff_of) -> TraceSummary:
    """`views` is what `view_trace` returns."""
    root, own = views[0], outside(views, *NOT_THE_APP)
    calls = _model_calls(own)
    usage = _usage(calls, tariffs)
    counted = any(_has_tokens(call) for call in calls)
    tools = [view for view in own if view.kind == "tool"]
    returned = [view.documents for view in final_retrievals(own) if view.documents is not None]
    question, answer = _shown((find_question(own) or [None])[0]), _shown(find_answer(own))
    started = min(view.span.start_ns for view in views)
    # Work that goes on after the answer has gone out is not part of the user's wait.
    tops = [view for view in own if view.depth == 0] or views
    last_model = max(calls, key=lambda call: call.span.end_ns).model if calls else None
    version = first_label(views, "ragauge.version") or _resource(views, "service.version")
    return TraceSummary(
        trace_id=root.span.trace_id,
        started=started / 1e9,
        seconds=max(max(view.span.end_ns for view in tops) - started, 0) / 1e9,
        spans=len(views),
        name=_label(root.name),
        project=_project(views),
        model=_label(last_model),
        version=_label(version),
        run_id=_label(_resource(views, "ragauge.run_id")) or None,
        session=_label(first_label(views, *SESSION_KEYS)) or None,
        complete=root.span.is_root,
        is_query=question is not None or any(view.kind != "other" for view in own),
        question=question,
        answer=answer,
        retrieval_seconds=_busy_seconds(v for v in own if v.kind in ("retrieval", "rerank")),
        generation_seconds=_busy_seconds(v for v in own if v.kind == "generation"),
        input_tokens=usage.input_tokens if counted else None,
        output_tokens=usage.output_tokens if counted else None,
        cost=usage.cost if calls else None,
        unpriced=usage.cost is None,
        error=any(view.span.error for view in outside(own, "tool")),
        timeout=any(_timed_out(view) for view in own if view.span.error),
        empty_retrieval=not any(returned) if returned else None,
        refusal=_refuses(answer) if answer else None,
        tool_calls=len(tools),
        tool_failures=sum(bool(view.span.error) for view in tools),
        inline_scores=_inline_scores(views),
    )


def usage_of(views: list[SpanView]) -> Usage | None:
    """What a trace's generations spent, if it has any."""
    calls = _model_calls(outside(views, *NOT_THE_APP))
    return _usage(calls, tariff_of) if calls else None


def cost_of_call(call: SpanView, tariffs: Tariffs = tariff_of) -> float | None:
    if (stated := number(call.get("llm.cost.total", "gen_ai.usage.cost"))) is not None:
        return max(stated, 0.0)
    if not _has_tokens(call):
        return 0.0 if call.span.error else None
    if not call.model or (tariff := tariffs(_label(call.model))) is None:
        return None
    sent = call.input_tokens or 0
    return tariff(sent, call.output_tokens or 0, min(call.cached_tokens or 0, sent))


def _usage(calls: list[SpanView], tariffs: Tariffs) -> Usage:
    total = Usage()
    for call in calls:
        tokens = call.input_tokens or 0, call.output_tokens or 0
        total += Usage(1, *tokens, cost_of_call(call, tariffs))
    return total


def _has_tokens(call: SpanView) -> bool:
    return call.input_tokens is not None or call.output_tokens is not None


def _model_calls(views: list[SpanView]) -> list[SpanView]:
    """Each call once, though a framework's instrumentor and its client's may both record it."""
    generations = [view for view in views if view.kind == "generation"]
    calls: list[SpanView] = []
    outer: SpanView | None = None
    for view in sorted(generations, key=lambda v: (v.span.start_ns, -v.span.end_ns, v.depth)):
        if outer is None or not _repeats(view, outer):
            calls.append(outer := view)
        elif _has_tokens(view):
            calls[-1:] = [view] if calls[-1] is outer else [calls[-1], view]
    return calls


def _repeats(inner: SpanView, outer: SpanView) -> bool:
    if outer in inner.ancestors():
        return True
    if inner.span.end_ns > outer.span.end_ns or inner.name == outer.name:
        return False
    sent = inner.messages("input")
    return bool(sent) and sent[-1:] == outer.messages("input")[-1:] and inner.parent != outer.parent


def _busy_seconds(views: Iterable[SpanView]) -> float | None:
    """The time during which any of them ran, so that parallel and nested spans count once."""
    stretches = sorted((view.span.start_ns, view.span.end_ns) for view in views)
    total = reached = 0
    for start, end in stretches:
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total / 1e9 if stretches else None


def _timed_out(view: SpanView) -> bool:
    types = [event.attributes.get("exception.type") for event in view.span.events]
    first_line = (view.span.error or "").partition("\n")[0]  # a traceback may follow
    return bool(_TIMEOUT.search(f"{first_line} {view.get('error.type')} {types}"))


def _refuses(answer: str) -> bool:
    if len(answer) > LONGEST_REFUSAL:
        return False
    declines = False
    for sentence in split_sentences(answer):
        if is_declining(sentence.text):
            declines = True
        elif not is_pleasantry(sentence.text):
            return False
    return declines


def _inline_scores(views: list[SpanView]) -> dict[str, float]:
    found = [pair for view in views if view.kind == "evaluation" for pair in view.scores.items()]
    return {_label(name): value for name, value in found[:MAX_INLINE_SCORES]}


def _project(views: list[SpanView]) -> str:
    name = _resource(views, "openinference.project.name") or _resource(views, "service.name")
    return _label(name) if name and not name.startswith("unknown_service") else DEFAULT_PROJECT


def _resource(views: list[SpanView], key: str) -> str | None:
    return next((str(value) for view in views if (value := view.span.resource.get(key))), None)


def _shown(text: str | None) -> str | None:
    return None if text is None or text == REDACTED else text[:TEXT_LENGTH]


def _label(text: str | None) -> str:
    return (text or "")[:LABEL_LENGTH].replace("\0", "")
