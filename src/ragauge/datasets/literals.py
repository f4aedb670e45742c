"""Lists and objects that were printed into a cell, by JSON, Python or NumPy.

Python's own parser will not do: it joins NumPy's `['a' 'b']` into one string, and refuses `007`.
"""

import ast
import re
import warnings
from decimal import Decimal
from typing import Any

from ragauge.datasets.limits import LIST_ITEMS, NESTING
from ragauge.datasets.values import TOO_DEEP, CellError, from_json, quoted

_TOKEN = re.compile(
    r"""\s*+(?:
        (?P<string>[ub]?(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"))
      | (?P<call>[A-Za-z_][\w.]*+\()
      | (?P<mark>[\[\](){},:=])
      | (?P<word>[^\s\[\](){},:='"]++)
    )""",
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,99})(\.\d*)?(e[-+]?\d{1,3})?")
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_WORDS = {"None": None, "null": None, "nan": None, "NaN": None}
_BOOLEANS = {"True": True, "true": True, "False": False, "false": False}


class NotALiteral(CellError):
    """The text does not parse. It may be ordinary text that begins with a bracket."""


def parse_literal(text: str) -> Any:
    try:
        return from_json(text)
    except CellError:
        raise
    except ValueError:
        return _Parser(text.rstrip()).whole()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0

    def whole(self) -> Any:
        value = self._value(*self._next(), depth=0)
        if self.position < len(self.text):
            raise self._unexpected(self.text[self.position :].lstrip())
        return value

    def _next(self) -> tuple[str, str]:
        if not (token := _TOKEN.match(self.text, self.position)):
            raise NotALiteral(
                "starts like a list but is cut off. "
                "Was the cell truncated at 32,767 characters by a spreadsheet?"
            )
        self.position = token.end()
        return str(token.lastgroup), token[str(token.lastgroup)]

    def _value(self, kind: str, token: str, depth: int) -> Any:
        if kind == "string":
            return _string(token)
        if kind == "word":
            return _word(token)
        if depth > NESTING:
            raise CellError(TOO_DEEP)
        if kind == "call":  # array([…], dtype=object), np.str_('a'), Document(page_content='…')
            items, named = self._members(")", depth)
            return items[0] if items else named
        if token not in _CLOSERS:
            raise self._unexpected(token)
        items, named = self._members(_CLOSERS[token], depth)
        if named and (items or token != "{"):
            raise self._unexpected(next(iter(named)))
        return named if token == "{" and not items else items

    def _members(self, closer: str, depth: int) -> tuple[list[Any], dict[str, Any]]:
        """Values up to the closing bracket. NumPy puts no commas between them."""
        items: list[Any] = []
        named: dict[str, Any] = {}
        kinds: set[str] = set()
        commas = gaps = 0
        after_value = False
        while (token := self._next()) != ("mark", closer):
            kind, text = token
            if token == ("mark", ","):
                commas, after_value = commas + 1, False
            elif kind == "mark" and text in ":=" and after_value and items:
                key = str(items.pop())
                named[key] = self._value(*self._next(), depth + 1)
            else:
                gaps, after_value = gaps + after_value, True
                items.append(self._value(kind, text, depth + 1))
                kinds.add(kind)
            if len(items) + len(named) > LIST_ITEMS:
                raise CellError(f"holds more than {LIST_ITEMS:,} items, which is the limit.")
        bare_words = "word" in kinds and any(isinstance(item, str) for item in items)
        if gaps and (commas or (bare_words and "string" in kinds)):
            raise NotALiteral("starts like a list, but its quotes or commas do not pair up.")
        return items, named

    def _unexpected(self, text: str) -> NotALiteral:
        return NotALiteral(
            f"starts like a list, but {quoted(text, 20)} near character {self.position} does not "
            'belong in one. Write it as JSON: ["first", "second"].'
        )


def _string(token: str) -> str:
    if "\\" not in token:
        return token.lstrip("ub")[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as \d, which are kept
            value = ast.literal_eval(token.replace("\n", "\\n").replace("\r", "\\r"))
    except (SyntaxError, ValueError) as error:
        raise NotALiteral(f"holds a string with a broken escape: {quoted(token)}.") from error
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _word(token: str) -> Any:
    if token == "...":
        raise NotALiteral(
            'is a list whose middle was printed as "...". Save it with .tolist(), or as Parquet.'
        )
    if number := _NUMBER.fullmatch(token):
        return Decimal(token) if any(number.groups()) else int(token)
    return _BOOLEANS.get(token, _WORDS.get(token, token))
