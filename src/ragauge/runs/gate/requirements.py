"""Reading a requirement such as `faithfulness>=0.8`."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from ragauge.core.errors import InputError
from ragauge.stats.paired import ROUNDING

Kind = Literal["metric", "latency", "cost", "cost_per_row", "reviewed"]

MAX_LENGTH = 300
_SHAPE = re.compile(
    r"(?P<subject>[^<>=]+)(?P<sign>[<>]=?)\s*(?P<dollar>\$?)"
    r"(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<unit>%|ms|s)?",
    re.IGNORECASE | re.ASCII,
)
_PERCENTILE = re.compile(r"(?:latency[_.@:-]?)?p([1-9]\d?(?:\.\d+)?)(?:[_.-]latency)?", re.ASCII)
_KINDS: dict[str, Kind] = {
    "latency": "latency",
    "cost": "cost",
    "cost_per_row": "cost_per_row",
    "reviewed": "reviewed",
}
_DIVISORS = {"%": 100, "ms": 1000}
_UNITS = {
    "metric": {"%"},
    "reviewed": {"%"},
    "latency": {"s", "ms"},
    "cost": {"$"},
    "cost_per_row": {"$"},
}


@dataclass(frozen=True)
class Requirement:
    """`percent` is set for a percentile of the latency; without it, the latency is the mean."""

    subject: str
    sign: str
    limit: float
    kind: Kind = "metric"
    percent: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        tidy = text.strip().replace("≥", ">=").replace("≤", "<=")
        found = _SHAPE.fullmatch(tidy) if len(tidy) <= MAX_LENGTH else None
        if not found or not math.isfinite(float(found["number"])):
            unquoted = not re.search("[<>=]", tidy)
            raise InputError(
                f'The requirement "{text[:MAX_LENGTH]}" should be a name, >= or <=, and a number '
                "with a decimal point, as in 'faithfulness>=0.8' or 'latency_p95<=2'."
                + " In a shell, put it in quotes: > and < redirect."
                * unquoted
            )
        subject, unit = found["subject"].strip(), (found["unit"] or "").lower()
        percentile = _PERCENTILE.fullmatch(subject.lower())
        kind = "latency" if percentile else _KINDS.get(subject.lower(), "metric")
        if wrong := {unit, found["dollar"]} - {"", *_UNITS[kind]}:
            raise InputError(f'The requirement "{text}": {subject} is not in "{min(wrong)}".')
        limit = float(found["number"]) / _DIVISORS.get(unit, 1)
        percent = float(percentile[1]) if percentile else None
        requirement = cls(subject, found["sign"], limit, kind, percent)
        if kind != "metric":
            requirement.check_scale(0, 1 if kind == "reviewed" else math.inf)
        return requirement

    def __str__(self) -> str:
        return f"{self.subject}{self.sign}{self.limit:.12g}"

    @property
    def is_floor(self) -> bool:
        return self.sign.startswith(">")

    def holds(self, value: float) -> bool:
        margin = value - self.limit if self.is_floor else self.limit - value
        return margin >= -ROUNDING if self.sign.endswith("=") else margin > ROUNDING

    def check_scale(self, low: float, high: float) -> None:
        """Refuse a limit off the scale, which would settle the gate whatever the run."""
        if not low <= self.limit <= high:
            share = f" For a percentage, write {self.limit:g}%." * (high == 1 < self.limit <= 100)
            raise InputError(
                f'The requirement "{self}": {self.subject} runs from {low:g} to {high:g}.{share}'
            )
