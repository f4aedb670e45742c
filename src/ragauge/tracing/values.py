"""An app's own objects as OpenInference attributes: arguments, chunks and models' responses."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

Attributes = dict[str, Any]
TEXT_KEYS = ("text", "page_content", "content", "document", "chunk", "passage", "raw_content")
ID_KEYS = ("id", "chunk_id", "doc_id", "id_")
SCORE_KEYS = ("score", "relevance_score", "similarity")
PLACE_KEYS = ("source", "page")


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump()
    if getattr(value, "ndim", None) == 0:
        return value.item()
    if isinstance(value, Mapping):
        return dict(value)
    # Never its repr: a client or a connection may show its key there.
    return f"<{type(value).__name__}>"


_encode = msgspec.json.Encoder(enc_hook=_plain).encode


def to_json(value: Any) -> str:
    try:
        return _encode(value).decode()
    except (TypeError, ValueError, RecursionError):  # odd keys, half a surrogate pair, a cycle
        return _encode(encodable(value)).decode()


def encodable(value: Any, depth: int = 6) -> Any:
    """A copy that JSON and protobuf can hold."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if value is None or isinstance(value, int | float):
        return value
    if depth and isinstance(value, Mapping):
        return {encodable(str(key)): encodable(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple):
        return [encodable(item, depth - 1) for item in value]
    return f"<{type(value).__name__}>"


def put_value(attributes: Attributes, side: str, value: Any) -> None:
    """Set `input.value` or `output.value`. It is copied now, since the app may change it later."""
    if isinstance(value, str):
        attributes[f"{side}.value"] = str.__str__(value)
        attributes.pop(f"{side}.mime_type", None)
    else:
        attributes[f"{side}.value"] = to_json(value)
        attributes[f"{side}.mime_type"] = "application/json"


def field(holder: Any, *names: str) -> Any:
    """The first of these keys or attributes that the holder has."""
    is_mapping = isinstance(holder, dict | Mapping)
    for name in names:
        found = holder.get(name) if is_mapping else getattr(holder, name, None)
        if found is not None:
            return found
    return None


def documents_in(result: Any) -> Iterable[Any] | None:
    """The chunks in what a retriever returned, or `None` if it is of no known shape."""
    if isinstance(result, list | tuple):
        return result
    if isinstance(result, str):
        return [result] if result else []
    inner = field(result, "documents", "contexts", "chunks", "results", "matches", "points")
    if not isinstance(inner, list | tuple):
        return None
    if len(inner) == 1 and isinstance(inner[0], list):  # Chroma: one list for each query
        ids = field(result, "ids") or [[None] * len(inner[0])]
        return [{"id": id_, "text": text} for id_, text in zip(ids[0], inner[0], strict=False)]
    return inner


def put_documents(attributes: Attributes, prefix: str, documents: Iterable[Any]) -> None:
    """Take strings, dicts, `Chunk`s, frameworks' documents and (document, score) pairs."""
    count = 0
    for count, document in enumerate(documents, 1):
        key = f"{prefix}.{count - 1}.document."
        if type(document) is str:
            attributes[key + "content"] = document
        else:
            _put_document(attributes, key, document)
    attributes["ragauge.k_returned"] = count


def _put_document(attributes: Attributes, key: str, document: Any) -> None:
    score = id_ = None
    if type(document) is tuple and len(document) == 2:
        if isinstance(document[1], str):
            id_, document = document
        else:
            document, score = document
    details = field(document, "metadata", "payload", "meta")
    text = document if isinstance(document, str) else field(document, *TEXT_KEYS)
    if isinstance(text := field(details, *TEXT_KEYS) if text is None else text, str):
        attributes[key + "content"] = str.__str__(text)
    if id_ is not None or (id_ := field(document, *ID_KEYS)) is not None:
        attributes[key + "id"] = str(id_)
    if hasattr(score := field(document, *SCORE_KEYS) if score is None else score, "__float__"):
        attributes[key + "score"] = float(score)
    if isinstance(document, dict | str):
        place = {name: found for name in PLACE_KEYS if (found := field(document, name))}
        details = {**details, **place} if isinstance(details, Mapping) else place
    if details:
        attributes[key + "metadata"] = to_json(details)


def put_response(attributes: Attributes, response: Any) -> str | None:
    """Note the model and tokens of a chat response, or of one streamed piece; return its text.

    It reads the shapes of the OpenAI, Anthropic, Ollama and LangChain clients.
    """
    if isinstance(response, str):
        return response
    model = field(response, "model") or field(field(response, "response_metadata"), "model_name")
    if model and isinstance(model, str):
        attributes["llm.model_name"] = model
    usage = field(response, "usage", "usage_metadata") or response
    cached = field(usage, "prompt_tokens_details", "input_tokens_details", "input_token_details")
    counts = {
        "prompt": field(usage, "prompt_tokens", "input_tokens", "prompt_eval_count"),
        "completion": field(usage, "completion_tokens", "output_tokens", "eval_count"),
        "prompt_details.cache_read": field(cached, "cached_tokens", "cache_read"),
    }
    if isinstance(apart := field(usage, "cache_read_input_tokens"), int) and apart:
        counts["prompt"] = (counts["prompt"] or 0) + apart  # Anthropic leaves them out
        counts["prompt_details.cache_read"] = apart
    for name, count in counts.items():
        if isinstance(count, int):
            attributes[f"llm.token_count.{name}"] = count
    return _response_text(response)


def _response_text(response: Any) -> str | None:
    if (choices := field(response, "choices")) is not None:
        response = choices[0] if choices else None
    message = field(response, "message", "delta") or response
    text = field(message, "output_text", "content", "text", "answer", "response")
    if isinstance(text, list):
        return "".join(field(part, "text") or "" for part in text)
    return text if isinstance(text, str) else None
