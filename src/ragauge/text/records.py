"""The fields of records in text: JSON, or dictionaries as Python prints them.

The scanner is lenient, since a chunk may hold only part of a record, and it keeps offsets.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_OPENING = re.compile(r"""(?:\[\s*)?\{\s*u?["'][^"'\n]{1,80}["']\s*:""")
_TOKEN = re.compile(
    r"""u?"(?P<double>(?:[^"\\]|\\.)*+)"|u?'(?P<single>(?:[^'\\]|\\.)*+)'"""
    r"""|(?P<mark>[{}\[\]:])|(?P<bare>[^\s{}\[\]:,"']+)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")
_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z]{3})(?=[A-Z])|[_\s]+")
_PARTICLE = re.compile(r" (?=(?:in|out|up|off)$)")
_NAMING_KEYS = ("name", "title", "product", "plan", "model", "item", "label", "id")
_NULLS = frozenset({"null", "None", "nan", "NaN"})
_MAX_PATH = 4


class Field(NamedTuple):
    """A value under its keys, the outermost first. `None` is a null.

    The value is `text[start:end]`, and its key begins at `key_start`. `owner` is the name of the
    nearest record that has one.
    """

    keys: tuple[str, ...]
    value: str | None
    owner: str
    key_start: int
    start: int
    end: int


class Record(NamedTuple):
    fields: list[Field]
    start: int
    end: int


@dataclass(slots=True)
class _Container:
    is_list: bool
    keys: tuple[str, ...]
    parent: "_Container | None"
    key: str | None = None
    key_start: int = 0
    names: dict[str, str] = field(default_factory=dict)

    def owner(self) -> str:
        container: _Container | None = self
        for _ in range(_MAX_PATH):
            if container is None:
                break
            if container.names:
                return container.names[min(container.names, key=_NAMING_KEYS.index)]
            container = container.parent
        return ""


def read_records(text: str) -> Iterator[Record]:
    """Every record, wherever in the text it stands."""
    end = 0
    while opening := _OPENING.search(text, end):
        record = _scan(text, opening.start())
        yield record
        end = record.end


def key_words(key: str) -> str:
    """ "outdoorSeating" and "outdoor_seating" as "outdoor seating"."""
    parts = _WORD_BREAK.split(key.strip("_ "))
    return _PARTICLE.sub("-", " ".join(parts if len(parts) == 1 else map(str.lower, parts)))


def unescape(value: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else " " if escape[2] in "nrt" else escape[2]

    return (
        _ESCAPE.sub(character, value).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    )


def _scan(text: str, start: int) -> Record:
    found: list[tuple[_Container, Field]] = []
    inside: _Container | None = None
    end = len(text)
    for token in _TOKEN.finditer(text, start):
        kind = token.lastgroup or ""
        if token[0] in ("{", "["):
            keys = _keys(inside) if inside else ()
            inside = _Container(token[0] == "[", keys, inside)
        elif inside is None or token[0] == ":":
            continue
        elif kind == "mark":
            inside = inside.parent
            if inside is None:
                end = token.end()
                break
            inside.key = None
        elif inside.key is None and not inside.is_list:
            inside.key, inside.key_start = key_words(unescape(token[kind])), token.start()
        else:
            value = None if token[kind] in _NULLS else unescape(token[kind])
            key_start = token.start() if inside.is_list else inside.key_start
            found.append((inside, Field(_keys(inside), value, "", key_start, *token.span(kind))))
            _note_name(inside, value)
            inside.key = None
    return Record([item._replace(owner=holder.owner()) for holder, item in found], start, end)


def _keys(container: _Container) -> tuple[str, ...]:
    return (*container.keys, container.key)[-_MAX_PATH:] if container.key else container.keys


def _note_name(container: _Container, value: str | None) -> None:
    *kind, last = (container.key or "").lower().split() or [""]
    if last in _NAMING_KEYS and value and len(value) <= 60:
        container.names.setdefault(last, " ".join([*kind, value]) if last == "id" else value)
