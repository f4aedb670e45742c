"""Taking private text out of a span before it leaves the process."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from ragauge.store.trace_records import Event, Span
from ragauge.tracing.values import encodable, to_json

REDACTED = "__REDACTED__"
Redactor = Callable[[str], str]

# Every string is taken for content unless it is known to be a label, so new attributes are safe.
_LABEL = re.compile(
    r"(openinference|traceloop)\.span\.kind|.*\.mime_type|.*\.role|llm\.(model_name|provider|system)"
    r"|gen_ai\.(operation\.name|system|provider\.name|(request|response)\.model|tool\.name)"
    r"|tool\.name|exception\.type|ragauge\.(version|run_id|judge|feedback\.thumbs)"
    r"|evaluations\.\d+\.evaluation\.(name|label|annotator_kind)"
)


def hide_everything(text: str) -> str:
    return REDACTED


def prepare(span: Span, redact: Redactor | None) -> Span:
    """The span as it may be exported."""
    if redact:
        span = _rewritten(span, lambda attributes: _redacted(attributes, redact))
        span.error = span.error and _apply(redact, span.error)
    try:
        msgspec.json.encode(span)
    except (TypeError, ValueError):  # half a surrogate pair, as from a cut-off emoji
        span = _rewritten(span, encodable)
        span.name, span.error = encodable(span.name), encodable(span.error)
    return span


def _rewritten(span: Span, rewrite: Callable[[dict[str, Any]], dict[str, Any]]) -> Span:
    events = tuple(Event(e.name, e.time_ns, rewrite(e.attributes)) for e in span.events)
    return msgspec.structs.replace(span, attributes=rewrite(span.attributes), events=events)


def _redacted(attributes: dict[str, Any], redact: Redactor) -> dict[str, Any]:
    return {
        key: value if _LABEL.fullmatch(key) else _within(value, redact)
        for key, value in attributes.items()
    }


def _within(value: Any, redact: Redactor, numbers: bool = False) -> Any:
    if isinstance(value, dict):
        return {_apply(redact, key): _within(item, redact, numbers) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_within(item, redact, numbers) for item in value]
    if numbers and type(value) is int:  # a card or phone number, passed as an argument
        return value if (text := _apply(redact, str(value))) == str(value) else text
    if not isinstance(value, str):
        return value
    if value.startswith(("{", "[")) and redact is not hide_everything:
        # Inside JSON, an escape such as \n would hide the start of a word from the hook.
        with suppress(ValueError, RecursionError):
            parsed = msgspec.json.decode(value)
            cleaned = _within(parsed, redact, numbers=True)
            return value if cleaned == parsed else to_json(cleaned)
    return _apply(redact, value)


def _apply(redact: Redactor, text: str) -> str:
    try:
        cleaned = redact(text)
    except Exception:
        return REDACTED  # a broken hook must not let the text through
    return cleaned if isinstance(cleaned, str) else REDACTED
