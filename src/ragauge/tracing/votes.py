"""Users' feedback. It travels as a span of its trace, so every destination can carry it."""

import time
from typing import Any

import msgspec

from ragauge.core.errors import InputError
from ragauge.store.trace_records import Feedback, Span, parse_trace_id
from ragauge.tracing.live import new_id

PREFIX = "ragauge.feedback."
SPAN_NAME = "ragauge.feedback"
FIELDS = ("thumbs", "success", "comment", "user")
MAX_COMMENT = 20_000


def make_feedback(
    trace_id: object,
    thumbs: object = None,
    success: object = None,
    comment: object = None,
    user: object = None,
) -> Feedback:
    if isinstance(thumbs, bool):
        thumbs = "up" if thumbs else "down"
    if thumbs is None and success is None and not comment:
        raise InputError("Feedback needs at least one of thumbs, success and comment.")
    if len(str(comment)) > MAX_COMMENT:
        raise InputError(f"A comment holds at most {MAX_COMMENT:,} characters.")
    head = {"id": new_id(8), "trace_id": parse_trace_id(trace_id), "created": time.time()}
    return _checked(head, thumbs, success, comment, None if user is None else str(user))


def feedback_span(given: Feedback, resource: dict[str, Any]) -> Span:
    now = int(given.created * 1e9)
    attributes = {PREFIX + name: v for name in FIELDS if (v := getattr(given, name)) is not None}
    attributes["openinference.span.kind"] = "EVALUATOR"
    return Span(
        given.trace_id, given.id, SPAN_NAME, now, now, attributes=attributes, resource=resource
    )


def feedback_in(span: Span) -> Feedback | None:
    if span.name != SPAN_NAME:
        return None
    head = {"id": span.span_id, "trace_id": span.trace_id, "created": span.start_ns / 1e9}
    try:
        return _checked(head, *(span.attributes.get(PREFIX + name) for name in FIELDS))
    except InputError:
        return None


def _checked(head: dict[str, Any], *values: object) -> Feedback:
    try:
        return msgspec.convert(head | dict(zip(FIELDS, values, strict=True)), Feedback)
    except msgspec.ValidationError as error:
        raise InputError(
            f'Feedback takes thumbs "up" or "down", success true or false, and text: {error}'
        ) from error
