"""One metric's outcome on one row."""

import math
from typing import Any, Literal, Self

from msgspec import Struct

from ragauge.core.findings import Claim

Status = Literal["scored", "skipped", "failed"]


class ChunkRelevance(Struct, frozen=True, omit_defaults=True):
    relevant: bool
    probability: float | None = None


class Score(Struct, frozen=True, omit_defaults=True):
    """Scored, with a finite value; or skipped or failed, with a reason and no value."""

    status: Status
    value: float | None = None
    reason: str | None = None
    probability: float | None = None
    claims: tuple[Claim, ...] | None = None
    chunks: tuple[ChunkRelevance, ...] | None = None

    def __post_init__(self) -> None:
        if self.status == "scored":
            if self.value is None or not math.isfinite(self.value):
                raise ValueError(f"a score must be a finite number, not {self.value}")
        elif self.value is not None or not self.reason:
            raise ValueError(f"a {self.status} score has a reason and no value")

    @classmethod
    def of(cls, value: float, reason: str | None = None, **details: Any) -> Self:
        return cls("scored", float(value), reason, **details)

    @classmethod
    def skipped(cls, reason: str) -> Self:
        """The metric does not apply to this row."""
        return cls("skipped", reason=reason)

    @classmethod
    def failed(cls, reason: str) -> Self:
        """The metric applies, and could not be computed."""
        return cls("failed", reason=reason)


# The gate counts rows skipped for this reason, so that declining cannot buy a pass.
DECLINED = Score.skipped("the answer declines, and asserts nothing")
EMPTY_ANSWER = Score.skipped("the answer is empty")
