"""Text that is already in pieces: JSONL corpora, users' own chunks, LangChain documents."""

import json
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ragauge.core.sample import Chunk
from ragauge.documents.document import Document, Unreadable
from ragauge.documents.markdown import decode, parse_markdown

TEXT_KEYS = ("text", "page_content", "content", "contents", "body", "passage", "chunk")
_ID_KEYS = ("id", "chunk_id", "doc_id")
_SOURCE_KEYS = ("source", "url", "file_name", "path")
_PAGE_KEYS = ("page", "page_number", "page_label")


def read_corpus(source: str, data: bytes) -> list[Document]:
    """A record with no text is left out, and the first document's warning says so."""
    documents, textless = [], []
    for number, line in enumerate(decode(data).split("\n"), 1):
        if not line.strip():
            continue
        try:
            documents.append(from_record(json.loads(line), f"{source}#{number}"))
        except (ValueError, RecursionError) as error:
            raise Unreadable(
                f"line {number} is not JSON; a corpus has one object a line"
            ) from error
        except Unreadable as error:
            textless.append(f"line {number}: {error}")
    documents = [document for document in documents if document.text.strip()]
    if textless and not documents:
        raise Unreadable(textless[0])
    if textless:
        documents[0].metadata["warning"] = f"records left out: {len(textless):,}; {textless[0]}"
    return documents


def from_record(record: Any, fallback_source: str) -> Document:
    """A chunk, a mapping, or an object with `page_content` or `text` and `metadata`."""
    fields = _fields(record)
    text = _first(fields, TEXT_KEYS)
    if not isinstance(text, str):
        raise Unreadable(f"it has no text under any of these keys: {', '.join(TEXT_KEYS)}")
    identifier, page = _first(fields, _ID_KEYS), _first(fields, _PAGE_KEYS)
    named = _first(fields, (*_SOURCE_KEYS, *_ID_KEYS))
    whole = text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
    document = parse_markdown(fallback_source if named is None else str(named), whole)
    return replace(
        document,
        title=str(_first(fields, ("title",)) or document.title),
        id=None if identifier is None else str(identifier),
        page=page if isinstance(page, int | str) else None,
        metadata={
            key: str(value)
            for key in ("company", "period")
            if (value := _first(fields, (key,))) is not None
        },
    )


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, Chunk):
        record = {**vars(record), "text": record.text}
    elif isinstance(record, str):
        record = {"text": record}
    elif not isinstance(record, Mapping):
        names = ("page_content", "text", "id", "metadata")
        record = {name: getattr(record, name, None) for name in names}
    fields = {_plain(key): value for key, value in record.items() if value is not None}
    nested = fields.get("metadata")
    return {**(_fields(nested) if isinstance(nested, Mapping) else {}), **fields}


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[_plain(key)] for key in keys if _plain(key) in fields), None)


def _plain(key: Any) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()
