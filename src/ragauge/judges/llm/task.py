"""A task is one key of the reply: how it is asked for, checked, and turned into findings."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import msgspec

from ragauge.core.findings import Need
from ragauge.judges.llm.sheet import Sheet
from ragauge.models.chat.schemas import Schema, one_of, some

T = TypeVar("T")

NONE = "none"


@dataclass(frozen=True)
class Task(ABC):
    """`reads` names the parts of the sheet that the model must see for it."""

    name: str
    needs: Need
    reads: frozenset[str]

    by_chunk: ClassVar[bool] = False
    """Whether it can be asked of a few chunks at a time."""

    @abstractmethod
    def instruction(self, sheet: Sheet) -> str: ...

    @abstractmethod
    def schema(self, sheet: Sheet, shared: dict[str, Schema]) -> Schema:
        """Its part of the reply. What repeats goes into `shared`, the schema's definitions."""

    @abstractmethod
    def parse(self, reply: Any, sheet: Sheet) -> Any:
        """Raise `ValueError` unless the reply is whole and cites only what exists."""

    @abstractmethod
    def findings(self, parsed: Any, sheet: Sheet) -> dict[str, Any]:
        """Fields of `Findings`."""

    def reply_tokens(self, sheet: Sheet) -> int:
        return 40

    def join(self, first: Any, second: Any) -> Any:
        """One parsed reply from those to two parts of the task."""
        return first | second


def define(shared: dict[str, Schema], name: str, schema: Schema) -> Schema:
    shared[name] = schema
    return {"$ref": f"#/$defs/{name}"}


def sentence_list(sheet: Sheet, shared: dict[str, Schema]) -> Schema:
    """With the ids as labels, a server that enforces schemas cannot cite a wrong one."""
    return some(define(shared, "sentence", one_of(*sheet.chunks, NONE)))


def cited(ids: Collection[str], sheet: Sheet) -> list[str]:
    found = [key for key in dict.fromkeys(ids) if key != NONE]
    if unknown := [key for key in found if key not in sheet.chunks]:
        raise ValueError(f"it cites {_few(unknown)}, which is not the id of a chunk's sentence")
    return found


def expect_keys(reply: Any, keys: Collection[str]) -> None:
    """A missing verdict would shrink a denominator, and a surplus one shows a misread row."""
    if not isinstance(reply, dict):
        raise ValueError(f"it should be an object with the keys {_few(keys)}")
    if missing := [key for key in keys if key not in reply]:
        raise ValueError(f"it has no verdict for {_few(missing)}")
    if len(reply) > len(keys):
        surplus = [key for key in reply if key not in keys]
        raise ValueError(f"it has a verdict for {_few(surplus)}, which was not asked about")


def each(reply: Any, keys: Collection[str], shape: type[T]) -> dict[str, T]:
    expect_keys(reply, keys)
    return {key: msgspec.convert(reply[key], shape) for key in keys}


def keyed_shape(keys: tuple[str, ...], item: str) -> str:
    """How the prompt describes an object with one entry for each id."""
    if len(keys) == 1:
        return f'{{"{keys[0]}": {item}}}'
    return f'{{"{keys[0]}": {item}, ... "{keys[-1]}": ...}}'


def _few(keys: Collection[str]) -> str:
    return ", ".join(key[:20] for key in list(keys)[:5]) + (" and more" if len(keys) > 5 else "")
