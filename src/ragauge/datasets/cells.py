"""One cell to one field of a sample, in the form that `Sample.to_record` gives it.

Each function returns `None` for a blank cell, and raises `CellError` rather than guess.
"""

import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from ragauge.datasets.limits import LIST_ITEMS, NESTING
from ragauge.datasets.literals import NotALiteral, parse_literal
from ragauge.datasets.values import TOO_DEEP, CellError, cell_text, plain, quoted, well_formed

# Only where a list or a flag belongs: an answer may well be the word "None".
_BLANK_WORDS = {"", "none", "null", "nan", "n/a", "#n/a", "<na>"}
# A spreadsheet saves TRUE and FALSE in its user's language.
_YES = {"true", "t", "yes", "y", "on", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "vero"}
_NO = {"false", "f", "no", "n", "off", "falsch", "nein", "faux", "non", "falso"}
_REVIEWS = {
    **dict.fromkeys(("unreviewed", "pending"), "unreviewed"),
    **dict.fromkeys(("approved", "approve", "accepted", "accept", "ok", "yes"), "approved"),
    **dict.fromkeys(("rejected", "reject", "no"), "rejected"),
}
_ROLES = {"human": "user", "ai": "assistant", "agent": "assistant", "bot": "assistant"}
_TEXT_KEYS = ("text", "page_content", "pageContent", "content", "chunk", "passage", "body")
_DETAIL_KEYS = {
    "id": ("id", "chunk_id", "id_", "doc_id", "document_id"),
    "source": ("source", "file_name", "filename", "url"),
    "page": ("page", "page_number", "page_label"),
    "score": ("score", "relevance_score"),
}
_OPENS_LIST = re.compile(r"""(?:array\(|[\[(])[\s\[(]*+(?:[ub]?['"]|\{|[A-Za-z_][\w.]*+\()""")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_ONE_URL = re.compile(r"\w+://(?:(?!://)[^\s|])+")
_SEPARATORS = re.compile(r"[,;|\r\n]")


def text(value: Any) -> str | None:
    if type(value) is str:
        return well_formed(value) or None
    value = plain(value, keep_digits=True)
    if isinstance(value, list) and len(value) < 2:
        return text(value[0]) if value else None
    if isinstance(value, list | dict):
        raise CellError(
            f"holds {quoted(cell_text(value))} where text belongs. "
            "--column can name a part of it, as in --column answer=output.text"
        )
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # spreadsheets have no integers, nor has pandas beside a gap
    return cell_text(value) or None


def key(value: Any) -> str | None:
    return (text(value) or "").strip() or None


def number(value: Any) -> float | None:
    """A number, written with a decimal point or a decimal comma."""
    if (written := _word(value)) is None:
        return None
    if not _NUMBER.fullmatch(written) or not math.isfinite(n := float(written.replace(",", "."))):
        raise CellError(f"holds {quoted(value)} where a number belongs.")
    return n


def flag(value: Any) -> bool | None:
    if (word := _word(value)) is None:
        return None
    if word in _YES or word in _NO:
        return word in _YES
    if _NUMBER.fullmatch(word) and number(word) in (0, 1):
        return number(word) == 1
    raise CellError(f"holds {quoted(value)}. Write true or false, yes or no, 1 or 0.")


def review(value: Any) -> str | None:
    if (word := _word(value)) is not None and word not in _REVIEWS:
        raise CellError(
            f"holds {quoted(value)}. Write approved, rejected or unreviewed. "
            "If the column means something else, pass --column review="
        )
    return word and _REVIEWS[word]


def chunks(value: Any) -> list[Any] | None:
    value = _decoded(value)
    if value is None:
        return None
    items = _items(value)
    for _ in range(NESTING):
        # A list that was printed, put in a list, and printed again.
        inner = [_printed_chunks(item) for item in items[:1]]
        if not any(inner) or not all(inner := [_printed_chunks(item) for item in items]):
            break
        items = _items(inner)
    return [_chunk(item) for item in items]


def ids(value: Any) -> list[str] | None:
    if type(value) is list and _all_ascii(value):
        return value
    value = _decoded(value, bare_items=True)
    if value is None:
        return None
    if isinstance(value, str):
        return _split(value)
    if isinstance(value, dict) and value and all(map(_is_number, value.values())):
        return sorted(value, key=lambda name: -value[name])  # {id: score}
    return [_name_of(item) for item in _items(value) if item != {}]


def grades(value: Any) -> list[str] | dict[str, float] | None:
    if type(value) is list and _all_ascii(value):
        return value
    value = _decoded(value, bare_items=True)
    if isinstance(value, list) and value and all(_is_graded(item) for item in value):
        value = {_name_of(item): item.get("grade", item.get("relevance")) for item in value}
    if not isinstance(value, dict):
        return ids(value)
    numbers = {name: number(grade) for name, grade in value.items()}
    # Parquet gives every row the keys of all rows, with no value for those that it lacks.
    return {name: int(n) if n.is_integer() else n for name, n in numbers.items() if n is not None}


def reference(value: Any) -> str | list[str] | None:
    """Text or a list, from a format that tells them apart."""
    if isinstance(value, str):
        printed = value.startswith("['") and printed_references(value)
        return printed or text(value)
    value = plain(value, keep_digits=True)
    if not isinstance(value, list):
        return text(value)
    answers = [answer for item in _items(value) if (answer := text(item))]
    # Text that reads as a list is written inside another.
    is_wrapped = len(answers) == 1 and printed_references(answers[0]) is not None
    return answers[0] if is_wrapped else answers or None


def reference_cell(value: Any) -> str | list[str] | None:
    """Text or a list, from a table."""
    answers = printed_references(value) if isinstance(value, str) else None
    return reference(value if answers is None else answers)


def printed_references(cell: str) -> list[str] | None:
    """The strings of a cell that is a printed list of them."""
    if cell.strip() != "[]" and not (cell[:1] in "[a" and _OPENS_LIST.match(cell)):
        return None
    try:
        items = plain(parse_literal(cell))
    except NotALiteral:
        return None
    is_texts = isinstance(items, list) and all(isinstance(item, str) for item in items)
    return items if is_texts else None


def history(value: Any) -> list[dict[str, str]] | None:
    value = _decoded(value)
    if value is None:
        return None
    turns = value if isinstance(value, list) else [value]
    return [turn for position, item in enumerate(turns) for turn in _turns(item, position)] or None


def imported_score(value: Any) -> Any:
    try:
        return number(value) if isinstance(value, str) else plain(value)
    except CellError:
        return plain(value)


CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "id": key,
    "group": key,
    "review": review,
    "question": text,
    "history": history,
    "contexts": chunks,
    "retrieved_ids": ids,
    "answer": text,
    "reference": reference,
    "reference_contexts": chunks,
    "relevant_ids": grades,
    "answerable": flag,
    "tools": ids,
    "expected_tools": ids,
}


def _word(value: Any) -> str | None:
    word = (text(value) or "").strip().lower()
    return None if word in _BLANK_WORDS else word


def _all_ascii(items: list[Any]) -> bool:
    """Whether the list needs no work, which is the usual case and worth a quick test."""
    try:
        return len(items) <= LIST_ITEMS and "".join(items).isascii() and "" not in items
    except TypeError:
        return False


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal)


def _is_graded(item: Any) -> bool:
    return isinstance(item, dict) and ("grade" in item or "relevance" in item)


def _decoded(value: Any, *, bare_items: bool = False) -> Any:
    """The plain value, or the list or object that is printed in it."""
    value = plain(value, keep_digits=True)
    if not isinstance(value, str):
        return value
    cell = value.strip()
    if len(cell) < 5 and cell.lower() in _BLANK_WORDS:
        return None
    if not cell.startswith(("[", "(", "{", "array(", '"[', "'[")):
        return value
    surely_a_list = _OPENS_LIST.match(cell) and (cell[0] != "(" or cell[-1] == ")")
    try:
        parsed = plain(parse_literal(cell), keep_digits=True)
    except NotALiteral:
        if bare_items and cell[0] + cell[-1] == "[]" and not surely_a_list and "..." not in cell:
            return _split(cell[1:-1])
        if (surely_a_list and cell[0] != "(") or (bare_items and cell[0] in "[{"):
            raise
        return value  # text such as "[1] Smith et al."
    if isinstance(parsed, str):
        return _decoded(parsed, bare_items=bare_items)
    if bare_items and isinstance(parsed, list) and not surely_a_list:
        has_words = any(isinstance(item, str) and not item.isdigit() for item in parsed)
        return _split(cell[1:-1]) if has_words else parsed  # [Annual report.pdf] is one id
    is_chunk = isinstance(parsed, dict) and _text_key(parsed)
    return parsed if bare_items or surely_a_list or is_chunk or parsed == [] else value


def _items(value: Any) -> list[Any]:
    items = list(_flattened(value, 0))
    if len(items) > LIST_ITEMS:
        raise CellError(f"holds more than {LIST_ITEMS:,} items, which is the limit.")
    return items


def _flattened(value: Any, depth: int) -> Iterator[Any]:
    if depth > NESTING:
        raise CellError(TOO_DEEP)
    if not isinstance(value, list):
        if value is not None:
            yield value
    elif len(value) == 2 and isinstance(value[0], dict) and _is_number(value[1]):
        yield {**value[0], "score": value[1]}  # as a search "with scores" returns them
    else:
        for item in value:
            yield from _flattened(item, depth + 1)


def _split(cell: str) -> list[str]:
    """Ids as people type them: one, or several with a separator."""
    if _ONE_URL.fullmatch(cell):
        return [cell]
    pieces = [piece for part in _SEPARATORS.split(cell) if (piece := part.strip())]
    if len(pieces) > 1 and "," in cell and any(" " in piece for piece in pieces):
        raise CellError(
            f"holds {quoted(cell)}, which could be one name or several. "
            'Write it as a list: ["first", "second"].'
        )
    return pieces


def _name_of(item: Any) -> str:
    if isinstance(item, dict):
        item = item.get("function") or item  # a tool call, as OpenAI's API gives it
        names = [item.get(name) for name in ("name", *_DETAIL_KEYS["id"], "source")]
        if (name := next((name for name in names if name is not None), None)) is None:
            raise CellError(f'holds {quoted(cell_text(item))}, which has no "id" or "name".')
        item = name
    return text(item) or ""


def _text_key(record: dict[str, Any]) -> str | None:
    return next((name for name in _TEXT_KEYS if isinstance(record.get(name), str)), None)


def _printed_chunks(item: Any) -> list[Any] | None:
    if not (isinstance(item, str) and item.startswith("[") and _OPENS_LIST.match(item)):
        return None
    try:
        inner = _items(plain(parse_literal(item), keep_digits=True))
    except NotALiteral:
        return None
    are_chunks = all(isinstance(i, str) or (isinstance(i, dict) and _text_key(i)) for i in inner)
    return inner if are_chunks else None


def _chunk(item: Any) -> str | dict[str, Any]:
    if not isinstance(item, dict):
        return text(item) or ""
    nested = item.get("metadata")
    known = {**(nested if isinstance(nested, dict) else {}), **_without_blanks(item)}
    details = {}
    for detail, names in _DETAIL_KEYS.items():
        given = next((known[name] for name in names if known.get(name) not in (None, "")), None)
        if given is not None:
            details[detail] = _DETAIL_CONVERTERS[detail](given)
    if name := _text_key(item):
        body = item[name]
    elif any(part not in (*_TEXT_KEYS, "metadata", *_ALL_DETAIL_KEYS) for part in item):
        body = cell_text(item)  # a record from a database is evidence too
    else:
        body = ""
    return {**details, "text": body} if details else str(body)


def _without_blanks(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if value is not None}


def _page(value: Any) -> int | str | None:
    return int(value) if _is_number(value) and value == int(value) else text(value)


_DETAIL_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "id": text,
    "source": text,
    "page": _page,
    "score": number,
}
_ALL_DETAIL_KEYS = {name for names in _DETAIL_KEYS.values() for name in names}


def _turns(item: Any, position: int) -> list[dict[str, str]]:
    if isinstance(item, str):
        return [_turn("assistant" if position % 2 else "user", item)]
    if isinstance(item, list) and len(item) == 2:
        if str(item[0]).lower() in {"user", "assistant", "system", "tool", *_ROLES}:
            return [_turn(*item)]
        return [_turn("user", item[0]), _turn("assistant", item[1])]
    if isinstance(item, dict):
        role = item.get("role") or item.get("speaker") or item.get("type")
        if role and ("content" in item or "text" in item):
            return [_turn(role, item.get("content", item.get("text")))]
    raise CellError(f'holds {quoted(cell_text(item))}. A turn is {{"role": …, "content": …}}.')


def _turn(role: Any, content: Any) -> dict[str, str]:
    if isinstance(content, list):  # parts, as chat APIs give them
        content = "".join(str(p.get("text") or "" if isinstance(p, dict) else p) for p in content)
    role = str(role).lower()
    return {"role": _ROLES.get(role, role), "content": text(content) or ""}
