"""What a check is given, and what it answers."""

from dataclasses import dataclass
from typing import NamedTuple

from ragauge.monitor.alerts.rules import Rule
from ragauge.store.alerts import AlertState, Status

RECOVERY = 0.5
"""A firing alert resolves once it is back within this share of the change that it allows."""


class Reading(NamedTuple):
    status: Status
    detail: str
    value: float | None = None
    baseline: float | None = None
    window_start: float = 0.0


@dataclass(frozen=True)
class Watch:
    """One rule on one project, now. `firing` is its state if it is firing already."""

    rule: Rule
    project: str
    now: float
    pinned: float | None = None
    firing: AlertState | None = None

    @property
    def labels(self) -> dict[str, str | None]:
        rule = self.rule
        return {"project": self.project or None, "model": rule.model, "version": rule.version}

    @property
    def fixed_baseline(self) -> float | None:
        """While an alert fires its baseline stands still, or the fault would become the norm."""
        return self.firing.baseline if self.pinned is None and self.firing else self.pinned

    def verdict(self, value: float, baseline: float | None, is_sure: bool, start: float) -> Reading:
        """`is_sure` says whether chance is ruled out, which matters only to begin firing."""
        rule = self.rule
        if baseline is None:
            limit = rule.limit or 0.0
            worse = rule.direction * (value - limit) > 0
            side = "above" if rule.direction > 0 else "below"
            standard = f"the rule is {side} {shown(rule.measure, limit)}"
        else:
            allowed = abs(baseline) * (rule.change or 0) * (RECOVERY if self.firing else 1)
            worse = rule.direction * (value - baseline) > allowed
            source = "the baseline" if self.pinned is None else "the pinned baseline"
            moved = f" ({value / baseline - 1:+.0%})" if baseline > 0 else ""
            standard = f"{source} is {shown(rule.measure, baseline)}{moved}"
        fires = worse and (is_sure or self.firing is not None)
        doubt = " That may still be chance." if worse and not fires else ""
        detail = f"{rule.measure} is {shown(rule.measure, value)} {self.period(start)}; {standard}."
        return Reading("firing" if fires else "ok", detail + doubt, value, baseline, start)

    def period(self, start: float) -> str:
        named = {"day": "today", "month": "this month"}
        return named.get(self.rule.window) or f"over the last {lasting(self.now - start)}"


def shown(measure: str, value: float) -> str:
    if measure.endswith("_rate"):
        return f"{value:.1%}"
    if "cost" in measure:
        return f"${value:,.{2 if value >= 1 else 4}f}"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{number} s" if "latency" in measure else number


def lasting(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size - 1:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"
