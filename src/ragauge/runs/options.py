"""Everything that shapes a run, besides its data."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ragauge.models.chat import LlmOptions
from ragauge.runs.run import Run
from ragauge.runs.targets.base import Target

Progress = Callable[[str, int], Callable[[int], None]]
"""Given a stage's title and its number of rows, returns what to call as rows finish."""


def no_progress(stage: str, total: int) -> Callable[[int], None]:
    return lambda rows: None


@dataclass(frozen=True, kw_only=True)
class Options:
    """With no `metrics`, the defaults run, and any others that the gate mentions."""

    metrics: Sequence[Any] = ()
    judge: Sequence[str] = ()
    llm: LlmOptions = field(default_factory=LlmOptions)
    escalate: str | None = None
    name: str | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    limit: int | None = None
    target: Target | None = None
    resume: bool = False
    require: Sequence[str] = ()
    confidence: bool = False
    baseline: str | os.PathLike[str] | Run | None = None
    max_drop: float | None = None
    calibration: str | os.PathLike[str] | None = None
    engine: str = "local"
    progress: Progress = no_progress
