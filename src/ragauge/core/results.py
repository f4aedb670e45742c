"""What a run leaves behind: a result for each row, and a record of the whole."""

from datetime import datetime
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

from ragauge.core.findings import JudgeRecord, Usage
from ragauge.core.sample import Sample
from ragauge.core.score import Score

FORMAT_VERSION = 1
RESULT_KEYS = ("scores", "cause", "target_call", "judging", "run")

GateVerdict = Literal["pass", "fail", "undecided"]
RunStatus = Literal["running", "finished", "stopped"]


class TargetCall(Struct, frozen=True, omit_defaults=True):
    """How the user's system fared on one row. `joined`: its contexts came as one string."""

    seconds: float
    error: str | None = None
    usage: Usage | None = None
    trace_id: str | None = None
    joined: bool = False


class Result(Struct, frozen=True):
    """A sample with its scores. `cause` is a key of `runs.causes.CAUSES`, for a failing row."""

    sample: Sample
    scores: dict[str, Score]
    cause: str | None = None
    target_call: TargetCall | None = None
    judging: JudgeRecord | None = None

    def value(self, metric: str) -> float | None:
        score = self.scores.get(metric)
        return score.value if score else None

    def to_record(self) -> dict[str, Any]:
        outcome = {key: item for key in RESULT_KEYS[:-1] if (item := getattr(self, key))}
        return {**self.sample.to_record(), "scores": {}, **msgspec.to_builtins(outcome)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            Sample.from_record({k: v for k, v in record.items() if k not in RESULT_KEYS}),
            msgspec.convert(record["scores"], dict[str, Score]),
            record.get("cause"),
            msgspec.convert(record.get("target_call"), TargetCall | None),
            msgspec.convert(record.get("judging"), JudgeRecord | None),
        )


class MetricInfo(Struct, frozen=True):
    """Two scores are comparable when their metrics have the same `version`."""

    version: str
    low: float = 0.0
    high: float = 1.0
    higher_is_better: bool = True
    binary: bool = False
    judged: bool = False


class JudgeInfo(Struct, frozen=True, omit_defaults=True):
    """`version` changes with anything that shapes verdicts: weights, prompts, parameters."""

    name: str
    version: str
    parameters: dict[str, Any] = {}


class DatasetInfo(Struct, frozen=True, omit_defaults=True):
    """`version` is set for a stored dataset. `digest` is a hash of the rows."""

    name: str
    digest: str
    version: int | None = None


class RunInfo(Struct, frozen=True, kw_only=True):
    """What was run, and on what. This is the `run` of each row in a results file."""

    format: int = FORMAT_VERSION
    id: str
    name: str
    created: datetime
    ragauge: str
    dataset: DatasetInfo
    judge: JudgeInfo | None
    metrics: dict[str, MetricInfo]
    target: str | None = None
    git_commit: str | None = None
    params: dict[str, str] = {}


class MetricSummary(Struct, frozen=True):
    """A mean with its 95% interval and its counts. The three are `None` when nothing scored."""

    mean: float | None
    low: float | None
    high: float | None
    scored: int
    skipped: int
    failed: int


class Check(Struct, frozen=True):
    """One condition of a gate. `detail` is the sentence that explains the verdict."""

    name: str
    verdict: GateVerdict
    detail: str
    figures: dict[str, float | None] = {}


class GateResult(Struct, frozen=True):
    verdict: GateVerdict
    checks: tuple[Check, ...]


class CauseCount(Struct, frozen=True):
    """How many rows fail for one cause, with the positions (from 0) of a few of them."""

    cause: str
    count: int
    examples: tuple[int, ...]


class TargetSummary(Struct, frozen=True):
    """The user's system over the run. `latency` maps "p50", "p95" and "p99" to seconds."""

    calls: int
    errors: int
    latency: dict[str, float]
    cost: float | None


class Outcome(Struct, frozen=True, kw_only=True):
    """What a run came to."""

    rows: int = 0
    metrics: dict[str, MetricSummary] = {}
    usage: Usage = Usage()
    gate: GateResult | None = None
    causes: tuple[CauseCount, ...] = ()
    worst: tuple[int, ...] = ()
    """Positions of the worst rows, the worst first."""
    ceilings: dict[str, float] = {}
    """The best mean that the gold allows, for rank metrics that cannot reach 1."""
    reviewed: int | None = None
    """Approved rows, where the data has a `review` column."""
    escalated: int = 0
    target: TargetSummary | None = None
    seconds: dict[str, float] = {}
    """Wall time by stage."""
    notes: tuple[str, ...] = ()
    """How columns were read, and anything else that the user should know."""
