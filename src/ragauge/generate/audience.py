"""Who asks the questions, and of which of the app's features."""

import re
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from ragauge.core.errors import InputError

_LOOKS_OUTSIDE = re.compile(r"(?i)(?<![a-z])(web|internet|online|google|bing|tavily)(?![a-z])")


class Persona(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    description: str = ""


class Feature(Struct, frozen=True, forbid_unknown_fields=True):
    """Something that the app does, and the `tool` that it should use for that.

    `outside` marks a feature that answers from beyond the documents. Left out, it is true
    where the name or the tool speaks of the web.
    """

    name: str
    description: str = ""
    tool: str | None = None
    outside: bool | None = None

    @property
    def looks_outside(self) -> bool:
        guessed = _LOOKS_OUTSIDE.search(f"{self.name} {self.tool or ''}") is not None
        return guessed if self.outside is None else self.outside


ANSWERING = Feature("answering", "Answers a question from the documents.")
Member = TypeVar("Member", Persona, Feature)


def read_members(given: Any, kind: type[Member], place: str) -> tuple[Member, ...]:
    """From a list of tables, or from a table that maps each name to its description or table."""
    if isinstance(given, dict):
        given = [
            {"name": name, **(rest if isinstance(rest, dict) else {"description": rest})}
            for name, rest in given.items()
        ]
    try:
        members = msgspec.convert(given, tuple[kind, ...], from_attributes=True)  # type: ignore[valid-type]
    except msgspec.ValidationError as error:
        fields = ", ".join(kind.__struct_fields__)
        raise InputError(f"{place}: {error}. Each has these keys: {fields}.") from error
    return members
