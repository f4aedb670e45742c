"""Finding the question, the answer and the chunks in the JSON that frameworks record."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import msgspec

from ragauge.core.sample import Chunk, Turn
from ragauge.tracing.values import ID_KEYS, SCORE_KEYS, TEXT_KEYS, documents_in, field, to_json

MAX_DEPTH = 8
QUESTION_KEYS = (
    *("question", "user_input", "user_query", "query", "query_str", "input", "messages"),
    *("message", "user_message", "q", "prompt", "text", "inputs", "request", "body", "state"),
    *("args", "kwargs"),
)
ANSWER_KEYS = (
    *("answer", "final_answer", "generation", "response", "output", "result", "reply"),
    *("messages", "choices", "message", "content", "text", "outputs"),
)
_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "chatbot": "assistant"}
_KNOWN_ROLES = {"user", "assistant", "system", "developer", "tool", *_ROLES}
_SOURCE_KEYS = ("source", "url", "file_name")
_BOOKKEEPING = {"query", "response_time", "request_id", "failed_results", "favicon", "metadata"}
# Older LangChain instrumentors record a message's repr.
_MESSAGE_REPR = re.compile(r"""content=('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+") additional_kwargs""")


def parsed(value: Any) -> Any:
    """The value of a string that holds a JSON object or array. Anything else is left as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return msgspec.json.decode(value)
        except (ValueError, RecursionError):
            pass
    return value


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else to_json(value)


def numbered(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The items of a list that was flattened to `PREFIX0.key`, `PREFIX1.key`…, in order."""
    items: dict[int, dict[str, Any]] = {}
    size = len(prefix)
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[size:].partition(".")
            if index.isdecimal() and len(index) < 10:
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]


def turns_in(messages: Any) -> list[Turn]:
    """Chat messages in the shapes of OpenAI, LangChain and OpenTelemetry."""
    if not isinstance(messages, list):
        return []
    return [turn for message in messages if (turn := _turn(message))]


def question_in(value: Any, depth: int = MAX_DEPTH) -> tuple[str, tuple[Turn, ...]] | None:
    """The user's last words, and the turns before them."""
    if isinstance(value, str):
        return (value, ()) if value.strip() else None
    if not depth:
        return None
    if isinstance(value, list):
        if turns := turns_in(value):
            return last_question(turns)
        return question_in(value[0], depth - 1) if value else None
    if isinstance(value, dict):
        for key in QUESTION_KEYS:
            inner = parsed(value.get(key)) if key == "inputs" else value.get(key)
            if found := question_in(inner, depth - 1):
                earlier = turns_in(field(value, "history", "chat_history"))
                return found[0], found[1] or _conversation(earlier)
        return last_question(turns_in([value]))
    return None


def last_question(turns: list[Turn]) -> tuple[str, tuple[Turn, ...]] | None:
    for index in reversed(range(len(turns))):
        if turns[index].role == "user" and turns[index].content.strip():
            return turns[index].content, _conversation(turns[:index])
    return None


def answer_in(value: Any, depth: int = MAX_DEPTH) -> str | None:
    if isinstance(value, str):
        return _unquoted(value) or value
    if not depth:
        return None
    if isinstance(value, list) and value:
        if isinstance(value[0], str) and len(value) == 2 and isinstance(value[1], list):
            return value[0]  # return answer, chunks
        if turns := turns_in(value):
            return turns[-1].content if turns[-1].role == "assistant" else None
        return answer_in(value[0], depth - 1) if isinstance(value[0], dict) else None
    if isinstance(value, dict):
        if turn := _turn(value):
            return turn.content if turn.role == "assistant" else None
        answers = (answer_in(value[key], depth - 1) for key in ANSWER_KEYS if key in value)
        return next((answer for answer in answers if answer is not None), None)
    return None


def chunk_of(document: Any) -> Chunk:
    """A chunk from a recorded document. Its text is empty where that was not captured."""
    if not isinstance(document, dict):
        return Chunk(document if isinstance(document, str) else "")
    if isinstance(document.get("kwargs"), dict):
        document = document["kwargs"]
    details = parsed(document.get("metadata"))
    known = {**details, **document} if isinstance(details, dict) else document
    text, id_, score = (
        field(document, *TEXT_KEYS),
        field(known, *ID_KEYS),
        field(known, *SCORE_KEYS),
    )
    source, page = field(known, *_SOURCE_KEYS), known.get("page")
    return Chunk(
        as_text(text) or "",
        None if id_ is None else str(id_),
        source if isinstance(source, str) else None,
        page if isinstance(page, int | str) else None,
        number(score),
    )


def chunks_in(output: Any) -> list[Chunk] | None:
    """The documents in a retriever's output, or `None` if it is of no known shape."""
    output = _unwrapped(parsed(output))
    try:
        documents = documents_in(output) if isinstance(output, dict | list) else None
    except (TypeError, LookupError):
        return None
    return None if documents is None else [chunk_of(document) for document in documents]


def tool_chunks(name: str, output: str) -> list[Chunk]:
    """A tool's output as contexts: one for each hit of a search, or else one in all."""
    value = _unwrapped(parsed(output))
    hits = field(value, "results", "documents") if isinstance(value, dict) else value
    if not (isinstance(hits, list) and hits and all(_is_hit(hit) for hit in hits)):
        text = as_text(value) or ""
        return [Chunk(_unquoted(text) or text, source=name)] if text.strip() else []
    chunks = [_hit_chunk(hit, name) for hit in hits]
    if isinstance(value, dict) and (rest := _said_besides(value, ("results", "documents"))):
        chunks.append(Chunk(rest, source=name))
    return chunks


def number(value: Any) -> float | None:
    """A number of sensible size, also where it was sent as text."""
    if value is None:
        return None
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if abs(found) < 1e15 else None


def _is_hit(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(field(value, *TEXT_KEYS), str)


def _hit_chunk(hit: dict[str, Any], tool: str) -> Chunk:
    chunk = chunk_of(hit)
    text_key = next(key for key in TEXT_KEYS if hit.get(key) is not None)
    besides = _said_besides(hit, (text_key, *ID_KEYS, *SCORE_KEYS, *_SOURCE_KEYS, "page"))
    text = f"{besides}\n{chunk}" if besides else chunk.text
    return Chunk(text, chunk.id, chunk.source or tool, chunk.page, chunk.score)


def _said_besides(record: dict[str, Any], taken: tuple[str, ...]) -> str:
    """The other fields, which the model saw too, and may rightly quote."""
    return "\n".join(
        f"{key}: {as_text(value)}"
        for key, value in record.items()
        if key not in taken and key not in _BOOKKEEPING and value not in (None, "", [], {})
    )


def _unwrapped(value: Any) -> Any:
    for _ in range(MAX_DEPTH):
        if not isinstance(value, dict):
            break
        if (turn := _turn(value)) and turn.role == "tool":
            value = parsed(turn.content)
        elif set(value) - {"kwargs"} in ({"output"}, {"outputs"}):
            value = parsed(field(value, "output", "outputs"))
        else:
            break
    return value


def _conversation(turns: list[Turn]) -> tuple[Turn, ...]:
    return tuple(turn for turn in turns if turn.role in ("user", "assistant") and turn.content)


def _turn(message: Any) -> Turn | None:
    if isinstance(message, str):
        if (text := _unquoted(message)) is None:
            return None
        return Turn("assistant" if "id='run-" in message else "user", text)
    if isinstance(message, list) and len(message) == 2:
        message = {"role": message[0], "content": message[1]}
    if not isinstance(message, dict):
        return None
    inner = field(message, "kwargs", "data")
    body = inner if isinstance(inner, dict) else message
    role = field(body, "role", "type") or message.get("type")
    if not isinstance(role, str) or (role := role.lower()) not in _KNOWN_ROLES:
        return None
    return Turn(_ROLES.get(role, role), _content(field(body, "content", "parts")))


def _content(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_part(part) for part in content)
    return content if isinstance(content, str) else ""


def _part(part: Any) -> str:
    if isinstance(part, dict):
        part = field(part, "text", "content") if part.get("type", "text") == "text" else None
    return part if isinstance(part, str) else ""


def _unquoted(text: str) -> str | None:
    if match := _MESSAGE_REPR.match(text):
        try:
            return str(ast.literal_eval(match[1])).encode(errors="replace").decode()
        except (SyntaxError, ValueError):
            pass
    return None
