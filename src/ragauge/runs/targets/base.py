"""What every kind of target offers, and what it is allowed to see."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ragauge.core.errors import InputError
from ragauge.core.sample import FIELDS, Sample

VISIBLE_FIELDS = ("id", "group", "question", "history", "messages")
GOLD_METADATA = ("equivalent_contexts", "table_headers", "readings")


@dataclass(frozen=True, kw_only=True)
class Target:
    """A system to evaluate, with the way to call it.

    `system` is a function, anything with `invoke` or `query`, `module:name`, a URL, or
    `PROVIDER:MODEL` with a `prompt`. `inputs` maps its argument names to our fields, and
    `outputs` our fields to dotted paths in its reply. `headers` may use `${VARIABLE}`.
    """

    system: Any
    inputs: Mapping[str, str] = field(default_factory=dict)
    outputs: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    config: Mapping[str, Any] = field(default_factory=dict, repr=False)
    prompt: str | Path | None = None
    answer_from: Literal["contexts", "gold", "nothing"] = "contexts"
    base_url: str | None = field(default=None, repr=False)
    concurrency: int = 4
    timeout: float = 120


class Caller(ABC):
    """Puts one row's question to a target."""

    label: str
    """Names the target in the run's record. Never holds a secret."""
    retrieves = True
    """Whether the contexts in its replies are its own work."""
    reads: tuple[str, ...] = ("question",)
    """Fields that the data must have."""

    @abstractmethod
    async def call(self, sample: Sample) -> Any:
        """The system's reply, as it came."""

    async def aclose(self) -> None:  # noqa: B027
        """Release connections."""


def visible_fields(sample: Sample) -> dict[str, Any]:
    """What a target may be told about a row. Gold and old answers are never among it."""
    history = [turn._asdict() for turn in sample.history]
    return {
        **{key: value for key, value in sample.metadata.items() if key not in GOLD_METADATA},
        "id": sample.id,
        "group": sample.group,
        "question": sample.question,
        "history": history,
        "messages": [*history, {"role": "user", "content": sample.question}],
    }


def check_inputs(inputs: Mapping[str, str]) -> None:
    for source in inputs.values():
        if source in (*FIELDS, *GOLD_METADATA) and source not in VISIBLE_FIELDS:
            raise InputError(
                f'A target never sees "{source}", or its scores would mean nothing. '
                f"It can be given {', '.join(VISIBLE_FIELDS)} and your own columns."
            )


def mapped_inputs(sample: Sample, inputs: Mapping[str, str]) -> dict[str, Any]:
    """The target's input. A dotted name nests: `input.query=question`."""
    visible = visible_fields(sample)
    built: dict[str, Any] = {}
    for name, source in inputs.items():
        if source not in visible:
            raise LookupError(f'the row has no "{source}" to give as "{name}"')
        *parents, last = name.split(".")
        place = built
        for parent in parents:
            place = place.setdefault(parent, {})
        place[last] = visible[source]
    return built
