"""What the store keeps of a trace: its spans, a summary of them, and users' feedback."""

import re
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from ragauge.core.errors import InputError

DEFAULT_PROJECT = "default"


class Event(Struct, frozen=True, omit_defaults=True):
    name: str
    time_ns: int = 0
    attributes: dict[str, Any] = {}


class Span(Struct, omit_defaults=True, gc=False):
    """A finished OpenTelemetry span. Ids are lower-case hex. `error` is set if it failed."""

    trace_id: str
    span_id: str
    name: str
    start_ns: int
    end_ns: int
    parent_id: str | None = None
    remote_parent: bool = False
    error: str | None = None
    attributes: dict[str, Any] = {}
    events: tuple[Event, ...] = ()
    resource: dict[str, Any] = {}

    @property
    def seconds(self) -> float:
        return max(self.end_ns - self.start_ns, 0) / 1e9

    @property
    def is_root(self) -> bool:
        """Whether it is the outermost span of its process."""
        return self.parent_id is None or self.remote_parent


class Feedback(Struct, frozen=True, omit_defaults=True):
    """What a user made of an answer. `created` is in seconds since 1970."""

    id: str
    trace_id: str
    created: float
    thumbs: Literal["up", "down"] | None = None
    success: bool | None = None
    comment: str | None = None
    user: str | None = None


class TraceSummary(Struct, kw_only=True, omit_defaults=True):
    """One trace in brief. Times are in seconds, and `None` means unknown or not applicable."""

    trace_id: str
    started: float
    seconds: float
    spans: int
    name: str = ""
    project: str = DEFAULT_PROJECT
    model: str = ""
    version: str = ""
    run_id: str | None = None
    session: str | None = None
    complete: bool = True
    """False while its root span is still awaited."""
    is_query: bool = True
    """False for a trace with no AI span in it, such as a health check's."""
    question: str | None = None
    answer: str | None = None
    retrieval_seconds: float | None = None
    generation_seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    unpriced: bool = False
    """A model was called whose price, or token count, is unknown."""
    error: bool = False
    timeout: bool = False
    empty_retrieval: bool | None = None
    refusal: bool | None = None
    tool_calls: int = 0
    tool_failures: int = 0
    inline_scores: dict[str, float] = {}
    """From the app's own evaluation spans."""

    online_scores: dict[str, float] = {}
    skipped: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    thumbs: Literal["up", "down"] | None = None
    success: bool | None = None

    @property
    def is_scorable(self) -> bool:
        return self.is_query and self.run_id is None

    @property
    def scores(self) -> dict[str, float]:
        return self.inline_scores | self.online_scores

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None and self.output_tokens is None:
            return None
        return (self.input_tokens or 0) + (self.output_tokens or 0)


def parse_trace_id(text: object) -> str:
    if not isinstance(text, str) or not re.fullmatch(r"[0-9a-fA-F]{32}", text):
        raise InputError(
            f"{text!r:.80} is not a trace id. One has 32 hex digits, as a span's `trace_id` does."
        )
    return text.lower()


# What traces can be filtered by. Their order is stored, so a new one goes last.
FLAGS: dict[str, Callable[[TraceSummary], object]] = {
    "error": lambda trace: trace.error,
    "timeout": lambda trace: trace.timeout,
    "tool_failure": lambda trace: trace.tool_failures,
    "empty_retrieval": lambda trace: trace.empty_retrieval,
    "refusal": lambda trace: trace.refusal,
    "thumbs_up": lambda trace: trace.thumbs == "up",
    "thumbs_down": lambda trace: trace.thumbs == "down",
    "task_failed": lambda trace: trace.success is False,
    "scored": lambda trace: trace.scores,
    "query": lambda trace: trace.is_query,
}
