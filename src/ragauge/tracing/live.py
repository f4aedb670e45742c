"""A span while it is open. This is the code that the app waits for, so it does little."""

import logging
import os
import random
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self, TypedDict, Unpack

from ragauge.core.errors import describe_exception
from ragauge.store.trace_records import Event, Span
from ragauge.tracing.context import CURRENT
from ragauge.tracing.values import (
    documents_in,
    put_documents,
    put_response,
    put_value,
    to_json,
)

log = logging.getLogger("ragauge.tracing")
KINDS = {
    "chain": "CHAIN",
    "agent": "AGENT",
    "retrieval": "RETRIEVER",
    "rerank": "RERANKER",
    "generation": "LLM",
    "tool": "TOOL",
    "embedding": "EMBEDDING",
    "evaluation": "EVALUATOR",
    "guardrail": "GUARDRAIL",
}
_DOCUMENTS = {"RETRIEVER": "retrieval.documents", "RERANKER": "reranker.output_documents"}
_PLAIN_DETAILS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "k": ("ragauge.k_asked", int),
    "model": ("llm.model_name", str),
    "input_tokens": ("llm.token_count.prompt", int),
    "output_tokens": ("llm.token_count.completion", int),
    "cached_tokens": ("llm.token_count.prompt_details.cache_read", int),
    "cost": ("llm.cost.total", float),
    "temperature": ("llm.invocation_parameters", lambda t: to_json({"temperature": t})),
    "session": ("session.id", str),
    "user": ("user.id", str),
    "version": ("ragauge.version", str),
}

_ids = random.Random()  # not the shared generator, which an app may seed
os.register_at_fork(after_in_child=_ids.seed)


def new_id(size: int) -> str:
    return _ids.randbytes(size).hex()


class Details(TypedDict, total=False):
    """What a span can be told, when it is made or later."""

    output: Any
    documents: Iterable[Any]
    k: int
    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: float
    temperature: float
    session: str
    user: str
    version: str


@dataclass(slots=True)
class Route:
    """Where the spans of a trace go."""

    send: Callable[[Span], None]
    resource: dict[str, Any]


class LiveSpan:
    """What `with ragauge.span(...)` gives. None of its methods raises."""

    def __init__(
        self,
        name: str,
        kind: str,
        route: Route,
        trace_id: str | None = None,
        parent_id: str | None = None,
        remote_parent: bool = False,
    ) -> None:
        self.name, self.kind, self.route = name, kind, route
        self.trace_id, self.span_id = trace_id or new_id(16), new_id(8)
        self.attributes: dict[str, Any] = {"openinference.span.kind": kind}
        self.is_open = True
        self.start_ns = time.time_ns()
        self.parent_id, self.remote_parent = parent_id, remote_parent
        self._pieces: list[Any] | None = None
        self._metadata: dict[str, Any] = {}

    @property
    def traceparent(self) -> str:
        """The W3C header that puts another service's spans under this one."""
        return f"00-{self.trace_id}-{self.span_id}-01"

    def set(
        self,
        *,
        inputs: Any = None,
        metadata: Mapping[str, Any] | None = None,
        **details: Unpack[Details],
    ) -> None:
        """Record more. A retrieval's `output` is read as its chunks, a generation's as a reply."""
        for name, value in (("inputs", inputs), ("metadata", metadata), *details.items()):
            if value is not None:
                try:
                    self._put(name, value)
                except Exception as error:
                    log.warning("Span %r leaves out its %s: %r", self.name, name, error)

    def add_piece(self, piece: Any) -> None:
        """Record one item of a stream. Together they become the output."""
        if self._pieces is None:
            self._pieces = []
            self.attributes["ragauge.first_piece_seconds"] = (time.time_ns() - self.start_ns) / 1e9
        if self.kind == "LLM":
            try:
                piece = put_response(self.attributes, piece) or ""
            except Exception as error:
                log.warning("Span %r leaves out a streamed piece: %r", self.name, error)
                return
        self._pieces.append(piece)

    def end(self, error: BaseException | None = None) -> None:
        if not self.is_open:
            return
        self.is_open = False
        if (pieces := self._pieces) is not None:
            is_text = self.kind not in _DOCUMENTS and all(isinstance(p, str) for p in pieces)
            self.set(output="".join(pieces) if is_text else pieces)
        span = Span(
            self.trace_id,
            self.span_id,
            self.name,
            self.start_ns,
            time.time_ns(),
            self.parent_id,
            self.remote_parent,
            attributes=self.attributes.copy(),
            resource=self.route.resource,
        )
        if isinstance(error, Exception):  # a closed stream or a cancelled task has not failed
            details = {"exception.type": type(error).__name__}
            span.error = type(error).__name__
            with suppress(Exception):  # its own __str__ may fail
                details["exception.message"], span.error = str(error), describe_exception(error)
            span.events = (Event("exception", span.end_ns, details),)
        self.route.send(span)

    def __enter__(self) -> Self:
        self._outer = CURRENT.get()
        CURRENT.set(self)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        # A generator can be closed from another context, where this span was never current.
        if CURRENT.get() is self:
            CURRENT.set(self._outer)
        self.end(error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *outcome: Any) -> None:
        self.__exit__(*outcome)

    def _put(self, name: str, value: Any) -> None:
        attributes = self.attributes
        if name == "inputs":
            put_value(attributes, "input", value)
        elif name == "output":
            self._put_output(value)
        elif name == "documents":
            put_documents(attributes, _DOCUMENTS.get(self.kind, "retrieval.documents"), value)
        elif name == "metadata":
            self._metadata.update(value)
            attributes["metadata"] = to_json(self._metadata)
        else:
            key, convert = _PLAIN_DETAILS[name]
            attributes[key] = convert(value)

    def _put_output(self, output: Any) -> None:
        if self.kind in _DOCUMENTS:
            if "ragauge.k_returned" in self.attributes:
                return
            if (documents := documents_in(output)) is not None:
                put_documents(self.attributes, _DOCUMENTS[self.kind], documents)
                return
        elif self.kind == "LLM" and (text := put_response(self.attributes, output)) is not None:
            output = text
        put_value(self.attributes, "output", output)
