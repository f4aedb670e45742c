"""What is asked of test-set generation, and what comes of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from ragauge.core.findings import Usage
from ragauge.core.sample import Sample
from ragauge.datasets.writing import write_samples
from ragauge.models.chat import LlmOptions
from ragauge.runs.options import Progress, no_progress

DEFAULT_COUNT = 50
MOST_QUESTIONS = 10_000


@dataclass(frozen=True, kw_only=True)
class Request:
    """`count` is the number of new rows: by default 50, or every entry with `from_titles`."""

    count: int | None = None
    model: str | None = None
    mix: Mapping[str, float | str] | None = None
    keywords: Sequence[str] = ()
    personas: Any = None
    features: Any = None
    extend: Any = None
    from_titles: bool = False
    extractor: Literal["local", "llm"] = "local"
    graph: Path | None = None
    seed: int = 0
    llm: LlmOptions = field(default_factory=LlmOptions)
    progress: Progress = no_progress


class ScenarioCount(Struct, frozen=True):
    """`rejected` counts drafts by reason. `shortfall` says why fewer were kept than asked for."""

    asked: int
    kept: int
    rejected: dict[str, int] = {}
    shortfall: str | None = None


@dataclass(frozen=True, kw_only=True)
class Testset:
    """`rows` holds those of the extended set first, then the `added` new ones."""

    __test__ = False  # for pytest, which collects by name

    rows: list[Sample] = field(default_factory=list)
    asked: int = 0
    added: int = 0
    documents: int = 0
    scenarios: dict[str, ScenarioCount] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def save(self, path: str | Path) -> None:
        """The extension picks the format."""
        write_samples(path, self.rows)
