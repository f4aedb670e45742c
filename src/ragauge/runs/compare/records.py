"""What a comparison of runs comes to. `--json` prints these as they are."""

from typing import Literal

from msgspec import Struct

from ragauge.core.findings import Usage
from ragauge.core.results import MetricSummary, RunInfo, TargetSummary

Direction = Literal["better", "worse", "unclear", "same"]


class ComparedRun(Struct, frozen=True):
    """One run over all its rows: quality beside the target's latency and cost."""

    info: RunInfo
    rows: int
    metrics: dict[str, MetricSummary]
    target: TargetSummary | None


class Difference(Struct, frozen=True, kw_only=True):
    """The run's mean minus the baseline's, over the pairs that both scored.

    `low` and `high` bound a 95% interval. `verdict`, `wins` and `losses` allow for whether higher
    is better, and `verdict` and the two-sided `p_value` for the number of differences tested.
    """

    pairs: int
    baseline: float
    mean: float
    difference: float
    low: float
    high: float
    p_value: float
    verdict: Direction
    wins: int
    losses: int
    ties: int
    rows_to_settle: int | None
    """For an unclear difference: the pairs in all that would settle it, if it is this large."""


class Slice(Struct, frozen=True):
    """The pairs that have one value in a column."""

    column: str
    value: str
    pairs: int
    metrics: dict[str, Difference]


class ChangedRow(Struct, frozen=True, kw_only=True):
    """`gain` sums the metrics' changes as shares of their scales, and is negative for the worse."""

    id: str
    baseline_position: int
    position: int
    question: str | None
    baseline_answer: str | None
    answer: str | None
    gain: float
    changes: dict[str, tuple[float, float]]


class Choice(Struct, frozen=True):
    """An LLM's choice on one pair. A choice that flips with the order is a tie."""

    id: str
    outcome: Literal["win", "loss", "tie", "flipped", "failed"]
    reason: str


class Preference(Struct, frozen=True, kw_only=True):
    """How often an LLM prefers the run's answer. `win_rate` counts a tie as half a win."""

    judge: str
    wins: int
    losses: int
    ties: int
    flips: int
    failed: int
    flip_rate: float | None
    win_rate: float | None
    low: float | None
    high: float | None
    longer_preferred: float | None
    """The share of the wins and losses that went to the longer answer."""
    verdict: Direction
    usage: Usage
    choices: tuple[Choice, ...]


class Contrast(Struct, frozen=True, kw_only=True):
    """One run against the baseline. `run` is its id."""

    run: str
    name: str
    pairs: int
    only_in_baseline: int
    only_in_run: int
    metrics: dict[str, Difference]
    incomparable: dict[str, str]
    """Why a metric's difference may not be the system's doing."""
    declined: Difference | None
    """The share of answerable rows on which the system declined, where either run has some."""
    changed: tuple[ChangedRow, ...]
    slices: tuple[Slice, ...]
    notes: tuple[str, ...]
    pairwise: Preference | None = None


class Comparison(Struct, frozen=True):
    """`runs[0]` is the baseline, and `comparisons[i]` is of `runs[i + 1]`."""

    runs: tuple[ComparedRun, ...]
    comparisons: tuple[Contrast, ...]
