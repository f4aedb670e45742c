"""Plain JSON values, out of whatever a file, pandas or NumPy hands over."""

import dataclasses
import datetime
import enum
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from ragauge.datasets.limits import NESTING

TOO_DEEP = f"is nested more than {NESTING} levels deep, which is the limit."
_MISSING_TYPES = {"NAType", "NaTType"}  # pandas's, told by name so that it need not be imported


class CellError(ValueError):
    """What is wrong with one value. The message continues a sentence that names the column."""


def quoted(value: object, length: int = 60) -> str:
    """A user's value for a message: short, on one line, with no control characters."""
    text = str(value)
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:length])
    return f'"{shown}{"…" if len(text) > length else ""}"'


def well_formed(text: str) -> str:
    """Replace halves of surrogate pairs, which cutting JavaScript strings leaves behind."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def plain(value: Any, depth: int = 0, *, keep_digits: bool = False) -> Any:
    """The value as JSON can hold it. NaN and its kin become `None`.

    With `keep_digits`, a `Decimal` stays one, so that 1.10 can still be told from 1.1.
    """
    kind = type(value)
    if kind is str:
        return well_formed(value)
    if value is None or kind is int or kind is bool:
        return value
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            return None
        return value if keep_digits and kind is Decimal else float(value)
    if depth > NESTING:
        raise CellError(TOO_DEEP)
    if isinstance(value, Mapping):
        return {
            well_formed(str(key)): plain(item, depth + 1, keep_digits=keep_digits)
            for key, item in value.items()
        }
    if kind is list or kind is tuple:
        return [plain(item, depth + 1, keep_digits=keep_digits) for item in value]
    return plain(_unwrapped(value), depth + 1, keep_digits=keep_digits)


def _unwrapped(value: Any) -> Any:
    """One step from an object towards plain values."""
    if type(value).__name__ in _MISSING_TYPES:
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    for method in ("to_record", "tolist", "model_dump", "_asdict"):
        if hasattr(value, method):
            return getattr(value, method)()
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "page_content"):
        return {"text": value.page_content, "metadata": getattr(value, "metadata", {})}
    return list(value) if isinstance(value, list | tuple) else str(value)


def cell_text(value: Any) -> str:
    """How a plain value is written in a cell that holds only text."""
    if value is None:
        return ""
    return value if isinstance(value, str) else to_json(value).decode()


to_json = msgspec.json.Encoder(enc_hook=plain, decimal_format="number").encode
_decode_strictly = msgspec.json.Decoder(float_hook=Decimal).decode


def from_json(text: str) -> Any:
    """Parse JSON as Python writes it, NaN and lone surrogates included. Decimals keep their digits.

    Raises `ValueError`.
    """
    try:
        try:
            return _decode_strictly(text)
        except (msgspec.DecodeError, UnicodeError):
            return json.loads(text, parse_float=Decimal, strict=False)
    except RecursionError:
        raise CellError(TOO_DEEP) from None
