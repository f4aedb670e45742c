"""One reading of a span, whether OpenInference, OTel GenAI or OpenLLMetry named its attributes."""

from collections.abc import Iterable, Iterator
from typing import Any

from ragauge.core.sample import Chunk, Turn
from ragauge.store.trace_records import Span
from ragauge.tracing.live import KINDS
from ragauge.tracing.messages import (
    as_text,
    chunk_of,
    chunks_in,
    number,
    numbered,
    parsed,
    turns_in,
)
from ragauge.tracing.redaction import REDACTED
from ragauge.tracing.values import field

_OPENINFERENCE_KINDS = {theirs: ours for ours, theirs in KINDS.items()}
_OPERATION_KINDS = {
    **dict.fromkeys(("chat", "completion", "text_completion", "generate_content"), "generation"),
    **dict.fromkeys(("retrieval", "vector_db_retrieve"), "retrieval"),
    **dict.fromkeys(("embeddings", "embedding"), "embedding"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
    **dict.fromkeys(("invoke_workflow", "workflow", "task"), "chain"),
    "rerank": "rerank",
}
_OPERATION = ("gen_ai.operation.name", "llm.request.type", "traceloop.span.kind")
_INPUT = (
    *("input.value", "gen_ai.retrieval.query.text", "reranker.query", "traceloop.entity.input"),
    *("gen_ai.input.messages", "gen_ai.tool.call.arguments"),
)
_OUTPUT = (
    *("output.value", "gen_ai.tool.call.result", "traceloop.entity.output"),
    "gen_ai.output.messages",
)
_MODEL = ("llm.model_name", "gen_ai.response.model", "gen_ai.request.model")
_INPUT_TOKENS = (
    "llm.token_count.prompt",
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
)
_OUTPUT_TOKENS = (
    "llm.token_count.completion",
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
)
_CACHED_TOKENS = (
    *("llm.token_count.prompt_details.cache_read", "gen_ai.usage.cache_read.input_tokens"),
    "gen_ai.usage.cache_read_input_tokens",
)
_K_ASKED = ("ragauge.k_asked", "reranker.top_k", "gen_ai.retrieval.top_k", "gen_ai.request.top_k")
_MESSAGES = {
    "input": ("llm.input_messages.", "gen_ai.input.messages", "gen_ai.prompt."),
    "output": ("llm.output_messages.", "gen_ai.output.messages", "gen_ai.completion."),
}
_HIT_EVENT = "db.query.result"


class SpanView:
    """`kind` is a key of `KINDS`, or "other". What the span does not say is `None`."""

    __slots__ = ("attributes", "depth", "documents", "kind", "parent", "span")

    def __init__(self, span: Span) -> None:
        self.span, self.attributes = span, span.attributes
        self.kind = _kind(span)
        self.parent: SpanView | None = None
        self.depth = 0
        self.documents = self._documents() if self.kind in ("retrieval", "rerank") else None

    @property
    def name(self) -> str:
        return self.span.name

    @property
    def input(self) -> str | None:
        return as_text(self.get(*_INPUT))

    @property
    def output(self) -> str | None:
        return as_text(self.get(*_OUTPUT))

    @property
    def model(self) -> str | None:
        return as_text(self.get(*_MODEL))

    @property
    def tool_name(self) -> str:
        return str(self.get("tool.name", "gen_ai.tool.name", "traceloop.entity.name") or self.name)

    @property
    def input_tokens(self) -> int | None:
        return self._count(_INPUT_TOKENS)

    @property
    def output_tokens(self) -> int | None:
        return self._count(_OUTPUT_TOKENS)

    @property
    def cached_tokens(self) -> int | None:
        return self._count(_CACHED_TOKENS)

    @property
    def k_asked(self) -> int | None:
        return self._count(_K_ASKED) if self.kind in ("retrieval", "rerank") else None

    @property
    def temperature(self) -> float | None:
        parameters = parsed(self.attributes.get("llm.invocation_parameters"))
        own = parameters.get("temperature") if isinstance(parameters, dict) else None
        return number(self.attributes.get("gen_ai.request.temperature", own))

    @property
    def scores(self) -> dict[str, float]:
        """What an evaluation span found."""
        return {
            str(item.get("evaluation.name")): value
            for item in numbered(self.attributes, "evaluations.")
            if (value := number(item.get("evaluation.score"))) is not None
        }

    def messages(self, side: str) -> list[Turn]:
        """A generation's "input" or "output" messages."""
        flat, whole, legacy = _MESSAGES[side]
        role = "user" if side == "input" else "assistant"
        if items := numbered(self.attributes, flat):
            return turns_in([_flat_message(item, role) for item in items])
        if whole in self.attributes:
            return turns_in(parsed(self.attributes[whole]))
        return turns_in([{"role": role} | item for item in numbered(self.attributes, legacy)])

    def listed_documents(self, prefix: str) -> list[Chunk]:
        return [
            chunk_of({key.removeprefix("document."): value for key, value in item.items()})
            for item in numbered(self.attributes, prefix)
        ]

    def ancestors(self) -> Iterator["SpanView"]:
        view = self.parent
        while view:
            yield view
            view = view.parent

    def get(self, *keys: str) -> Any:
        return field(self.attributes, *keys)

    def outline(self) -> dict[str, Any]:
        """The span without its text."""
        details = {
            "name": self.name,
            "kind": self.kind,
            "depth": self.depth,
            "seconds": self.span.seconds,
            "error": self.span.error,
            "model": self.model,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "temperature": self.temperature,
            "k_asked": self.k_asked,
            "k_returned": None if self.documents is None else len(self.documents),
            "scores": self.scores or None,
            "judge": self.get("ragauge.judge"),
            "cited_sources": self.get("ragauge.cited_sources"),
        }
        return {key: value for key, value in details.items() if value is not None}

    def _count(self, keys: tuple[str, ...]) -> int | None:
        found = number(field(self.attributes, *keys))
        return None if found is None or found < 0 else int(found)

    def _documents(self) -> list[Chunk] | None:
        """What it returned; `None` if that was not recorded, which is not the same as nothing."""
        prefix = "reranker.output_documents." if self.kind == "rerank" else "retrieval.documents."
        if (listed := self.listed_documents(prefix)) or self.get("ragauge.k_returned") == 0:
            return listed
        if hits := [event.attributes for event in self.span.events if event.name == _HIT_EVENT]:
            names = ("id", "document", "score", "metadata")
            return [chunk_of({n: hit.get(f"{_HIT_EVENT}.{n}") for n in names}) for hit in hits]
        if (recorded := self.get("gen_ai.retrieval.documents", *_OUTPUT)) is not None:
            return chunks_in(recorded)
        # OpenInference flattens lists, so an empty one leaves no attribute behind.
        records_content = self.get("input.value") not in (None, REDACTED)
        return [] if records_content and self.kind == "retrieval" and not self.span.error else None


def view_trace(spans: Iterable[Span]) -> list[SpanView]:
    """The spans in the order of a waterfall: each one is followed by its children, by time."""
    by_time = sorted(spans, key=lambda span: (span.start_ns, -span.end_ns, span.span_id))
    unplaced = {span.span_id: SpanView(span) for span in by_time}
    children: dict[str | None, list[SpanView]] = {}
    for view in unplaced.values():
        parent_id = view.span.parent_id
        children.setdefault(parent_id if parent_id in unplaced else None, []).append(view)

    ordered: list[SpanView] = []
    tops = sorted(children.get(None, ()), key=lambda view: not view.span.is_root)
    # After the tops come any spans whose parents form a cycle.
    for top in [*tops, *unplaced.values()]:
        stack: list[tuple[SpanView, SpanView | None]] = [(top, None)]
        while stack:
            view, parent = stack.pop()
            if unplaced.pop(view.span.span_id, None):
                view.parent, view.depth = parent, parent.depth + 1 if parent else 0
                ordered.append(view)
                stack += [(child, view) for child in children.get(view.span.span_id, ())][::-1]
    return ordered


def outside(views: list[SpanView], *kinds: str) -> list[SpanView]:
    """A waterfall without the spans of these kinds, and all that is under them."""
    kept, skipping_below = [], None
    for view in views:
        if skipping_below is None or view.depth <= skipping_below:
            skipping_below = view.depth if view.kind in kinds else None
            if skipping_below is None:
                kept.append(view)
    return kept


def _kind(span: Span) -> str:
    attributes = span.attributes
    if kind := _OPENINFERENCE_KINDS.get(str(attributes.get("openinference.span.kind")).upper()):
        return kind
    for key in _OPERATION:
        if kind := _OPERATION_KINDS.get(str(attributes.get(key))):
            return kind
    if "gen_ai.retrieval.documents" in attributes or any(e.name == _HIT_EVENT for e in span.events):
        return "retrieval"
    is_model_call = "gen_ai.request.model" in attributes and _OPERATION[0] not in attributes
    return "generation" if is_model_call else "other"


def _flat_message(item: dict[str, Any], usual_role: str) -> dict[str, Any]:
    parts = [part.get("message_content.text") for part in numbered(item, "message.contents.")]
    return {
        "role": item.get("message.role", usual_role),
        "content": item.get("message.content", parts),
    }
