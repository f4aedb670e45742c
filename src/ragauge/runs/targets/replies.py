"""Reading whatever a target returns: a string, a dict, or a framework's own objects."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ragauge.core.errors import InputError
from ragauge.core.findings import Usage
from ragauge.core.sample import OUTPUT_FIELDS, Chunk
from ragauge.models.prices import cost_of

# Where each field is looked for when no mapping names it, the likeliest first.
USUAL_NAMES = {
    "answer": ("answer", "response", "generation", "actual_output", "output", "result", "content"),
    "contexts": (
        *("contexts", "retrieved_contexts", "retrieval_context", "context", "documents", "docs"),
        *("source_documents", "source_nodes", "chunks", "passages"),
    ),
    "retrieved_ids": ("retrieved_ids", "retrieved_context_ids"),
    "tools": ("tools", "tool_used", "tools_used", "tools_called"),
    "cost": ("cost", "usage.cost"),
    "model": ("model", "response_metadata.model_name"),
    "input_tokens": ("usage.input_tokens", "usage.prompt_tokens", "usage_metadata.input_tokens"),
    "output_tokens": (
        *("usage.output_tokens", "usage.completion_tokens", "usage_metadata.output_tokens"),
    ),
}
CHUNK_NAMES = {
    "text": ("text", "page_content", "content", "document", "chunk"),
    "id": ("id", "chunk_id", "metadata.id", "metadata.chunk_id", "node_id"),
    "source": ("source", "metadata.source", "metadata.file_name"),
    "page": ("page", "metadata.page", "metadata.page_label"),
    "score": ("score", "metadata.score", "metadata.relevance_score"),
}
_ABSENT: Any = object()


class Reply(NamedTuple):
    fields: dict[str, Any]
    usage: Usage | None
    joined: bool
    """Whether the contexts came as one string."""


def check_outputs(outputs: Mapping[str, str]) -> None:
    if unknown := set(outputs) - set(USUAL_NAMES):
        raise InputError(f'A target gives {", ".join(USUAL_NAMES)}; not "{min(unknown)}".')


def read_reply(reply: Any, outputs: Mapping[str, str]) -> Reply:
    """Raises `ValueError` where the reply holds nothing that can be scored."""
    found = _usual(reply)
    for name, path in outputs.items():
        if (value := _follow(reply, path)) is _ABSENT:
            raise ValueError(f'its reply has no "{path}"{_keys_of(reply)}')
        found[name] = value
    if not any(name in found for name in OUTPUT_FIELDS[:3]):
        raise ValueError(
            f"it returned {type(reply).__name__} with no answer or contexts{_keys_of(reply)}; "
            "name them with --target-output answer=PATH"
        )
    readers = {"answer": _text, "contexts": _chunks, "retrieved_ids": _names, "tools": _names}
    fields = {name: read(found[name]) for name, read in readers.items() if name in found}
    joined = isinstance(found.get("contexts"), str) and bool(found["contexts"].strip())
    return Reply(fields, _usage(found), joined)


def _usual(reply: Any) -> dict[str, Any]:
    if isinstance(reply, str):
        return {"answer": reply}
    if isinstance(reply, tuple | list) and not hasattr(reply, "_fields"):
        is_pair = len(reply) == 2 and (isinstance(reply, tuple) or isinstance(reply[1], list))
        if is_pair and isinstance(reply[0], str):
            return {"answer": reply[0], "contexts": reply[1]}
        return {"contexts": reply}
    named = {
        name: value
        for name, paths in USUAL_NAMES.items()
        if (value := _first(reply, paths)) is not _ABSENT
    }
    messages = _follow(reply, "messages")
    return {**_from_messages(messages), **named} if isinstance(messages, list) else named


def _from_messages(messages: list[Any]) -> dict[str, Any]:
    """An agent's last turn: its final message, the tools that it called and what they gave."""
    roles = [_first(message, ("role", "type")) for message in messages]
    start = max((n for n, role in enumerate(roles) if role in ("user", "human")), default=-1) + 1
    turn = list(zip(roles[start:], messages[start:], strict=True))
    said = [message for role, message in turn if role in ("ai", "assistant")]
    if not said:
        return {}
    calls = [call for message in said for call in _given(_follow(message, "tool_calls")) or ()]
    found = {"answer": said[-1], "tools": [_first(c, ("name", "function.name")) for c in calls]}
    outputs = [message for role, message in turn if role == "tool"]
    if outputs:
        found["contexts"] = [chunk for output in outputs for chunk in _tool_chunks(output)]
    for name in ("input_tokens", "output_tokens"):
        counts = [_first(message, USUAL_NAMES[name]) for message in said]
        if _ABSENT not in counts:
            found[name] = sum(counts)
    if (model := _first(said[-1], USUAL_NAMES["model"])) is not _ABSENT:
        found["model"] = model
    return found


def _tool_chunks(message: Any) -> Sequence[Any]:
    artifact = _follow(message, "artifact")
    return artifact if isinstance(artifact, list) else [_text(message)]


def _text(value: Any) -> str:
    if value is None or isinstance(value, str | int | float):
        return "" if value is None else str(value)
    if isinstance(value, list):  # content blocks, of which thinking and tool calls are not said
        parts = (part if isinstance(part, str) else _follow(part, "text") for part in value)
        return "".join(part for part in parts if isinstance(part, str))
    inner = _first(value, ("content", "answer", "response", "text"))
    if inner is _ABSENT:
        raise ValueError(f"its answer is {type(value).__name__}, not text{_keys_of(value)}")
    return _text(inner)


def _chunks(value: Any) -> list[Chunk]:
    if value is None or isinstance(value, str):
        return [Chunk(value)] if value and value.strip() else []
    return [_chunk(item) for item in ([value] if isinstance(value, Mapping) else value)]


def _chunk(item: Any) -> Chunk:
    if isinstance(item, str):
        return Chunk.of(item)
    if isinstance(item, tuple) and len(item) == 2 and not hasattr(item, "_fields"):
        chunk = _chunk(item[0])  # (document, score), as vector stores return them
        return Chunk(chunk, chunk.id, chunk.source, chunk.page, float(item[1]))
    text, id_, source, page, score = (_first_given(item, paths) for paths in CHUNK_NAMES.values())
    if not isinstance(text, str):
        raise ValueError(f"a context is {type(item).__name__} with no text{_keys_of(item)}")
    return Chunk(
        text,
        None if id_ is None else str(id_),
        None if source is None else str(source),
        page if page is None or isinstance(page, int) else str(page),
        None if score is None else float(score),
    )


def _names(value: Any) -> list[str]:
    items = [] if value is None else [value] if isinstance(value, str | int) else value
    return [str(_first_given(item, ("name",)) or item) for item in items]


def _usage(found: Mapping[str, Any]) -> Usage | None:
    cost, model = found.get("cost"), found.get("model")
    tokens = int(found.get("input_tokens") or 0), int(found.get("output_tokens") or 0)
    if cost is None and not any(tokens):
        return None
    if cost is None and isinstance(model, str):
        cost = cost_of(model, *tokens)
    return Usage(1, *tokens, None if cost is None else float(cost))


def _follow(value: Any, path: str) -> Any:
    """Walk `a.b.0.c` through keys, attributes and positions. `*` takes every item of a list."""
    step, _, rest = path.partition(".")
    if step == "*" and isinstance(value, list | tuple):
        items = [_follow(item, rest) if rest else item for item in value]
        return _ABSENT if any(item is _ABSENT for item in items) else items
    if isinstance(value, Mapping):
        value = value.get(step, _ABSENT)
    elif isinstance(value, list | tuple) and re.fullmatch(r"-?\d+", step):
        value = value[int(step)] if -len(value) <= int(step) < len(value) else _ABSENT
    elif callable(value := getattr(value, step, _ABSENT)) and not isinstance(value, str):
        value = _ABSENT
    return _follow(value, rest) if rest and value is not _ABSENT else value


def _first(value: Any, paths: Sequence[str]) -> Any:
    return next((found for p in paths if (found := _follow(value, p)) is not _ABSENT), _ABSENT)


def _first_given(value: Any, paths: Sequence[str]) -> Any:
    return next((found for p in paths if (found := _given(_follow(value, p))) is not None), None)


def _given(value: Any) -> Any:
    return None if value is _ABSENT else value


def _keys_of(value: Any) -> str:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    return f" (it has {', '.join(map(str, value))})" if isinstance(value, Mapping) else ""
