"""Finding the answer in a model's reply. Nothing is repaired, completed or guessed."""

import json
import re
from typing import Any

_THOUGHT = re.compile(r"\s*<(think|thinking|reasoning)>", re.I)
_OBJECT = re.compile(r'\{\s*"')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def without_thoughts(text: str) -> str:
    """What follows a leading think block. Raises `ValueError` if the block never ends."""
    if opening := _THOUGHT.match(text):
        _, closing, text = text.partition(f"</{opening[1]}>")
        if not closing:
            raise ValueError("it ends in the middle of its thinking")
    elif not text.lstrip().startswith(("{", "```")):
        # Some chat templates open the block themselves, so only its end is in the reply.
        text = text.split("</think>", 1)[-1]
    return text.strip()


def json_object_in(text: str) -> Any:
    """The one JSON object in a reply, which may be fenced or prefaced. Raises `ValueError`."""
    found: list[Any] = []
    position = 0
    while start := _OBJECT.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"its JSON is broken or cut off ({error.msg})") from None
        except RecursionError:
            raise ValueError("its JSON is nested too deeply") from None
        if found and value != found[0]:
            raise ValueError("it holds two different JSON objects")
        found.append(value)
    if not found:
        raise ValueError("it holds no JSON object")
    if _SURROGATE_ESCAPE.search(text):
        json.dumps(found[0], ensure_ascii=False).encode()  # half a character raises ValueError
    return found[0]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("it gives the same key twice")
    return found


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}, which is not JSON")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats, parse_constant=_refuse_constant, strict=False
)
