"""The gate: may this run ship? It passes, fails, or says why it cannot tell."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import msgspec

from ragauge.core.errors import InputError
from ragauge.core.results import Check, GateResult, GateVerdict, JudgeInfo, MetricInfo
from ragauge.metrics.catalogue import resolve_metrics
from ragauge.runs.calibration import Calibration, load_calibration
from ragauge.runs.gate import limits
from ragauge.runs.gate.baseline import check_baseline
from ragauge.runs.gate.requirements import Requirement
from ragauge.runs.pairing import Pairing
from ragauge.runs.run import Run
from ragauge.runs.table import Table

GRAVEST_FIRST: tuple[GateVerdict, ...] = ("fail", "undecided", "pass")


@dataclass(frozen=True)
class Gate:
    """A gate is false when it has nothing to test."""

    requirements: tuple[Requirement, ...] = ()
    confidence: bool = False
    baseline: Run | None = None
    max_drop: float | None = None
    calibration: Calibration | None = None

    @classmethod
    def parse(
        cls,
        require: str | Iterable[str] = (),
        confidence: bool = False,
        baseline: Run | None = None,
        max_drop: float | None = None,
        calibration: str | os.PathLike[str] | Calibration | None = None,
    ) -> "Gate":
        texts = [require] if isinstance(require, str) else require
        requirements = tuple(dict.fromkeys(map(Requirement.parse, texts)))
        if max_drop is not None and baseline is None:
            raise InputError("--max-drop limits the drop from a baseline. Add --baseline RUN.")
        if max_drop is not None and not 0 < max_drop < math.inf:
            raise InputError(f"--max-drop takes a number above 0, such as 0.05, not {max_drop:g}.")
        if baseline is not None and baseline.status != "finished":
            raise InputError(f"The baseline {baseline.id} did not finish. Name a run that did.")
        if calibration is not None and not isinstance(calibration, Calibration):
            calibration = load_calibration(calibration)
        return cls(requirements, confidence, baseline, max_drop, calibration)

    def __bool__(self) -> bool:
        return bool(self.requirements) or self.baseline is not None

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that the requirements name, as they were written."""
        return tuple(dict.fromkeys(r.subject for r in self.requirements if r.kind == "metric"))

    def validate(
        self, metrics: Mapping[str, MetricInfo], judge: JudgeInfo | None, *, has_target: bool
    ) -> None:
        """Refuse, before any work, what no run with these metrics could meet."""
        for wanted in self._resolved(metrics):
            if wanted.kind not in ("metric", "reviewed") and not has_target:
                raise InputError(f'"{wanted}" is about the target\'s calls, so it needs --target.')
        if self.calibration:
            self.calibration.check(metrics, judge)

    def decide(self, run: Run) -> GateResult:
        requirements = list(self._resolved(run.info.metrics))
        if run.status != "finished":
            return verdict_of([limits.undecided("the run", "it stopped before its last row")])
        required = {wanted.subject for wanted in requirements if wanted.kind == "metric"}
        table = Table.of(run, only=required if self.baseline is None else None)
        checks = [self._check(table, wanted) for wanted in requirements]
        if self.baseline is not None:
            checks += check_baseline(Pairing.of(Table.of(self.baseline), table), self.max_drop)
        return verdict_of(checks)

    def _resolved(self, metrics: Mapping[str, MetricInfo]) -> Iterator[Requirement]:
        for wanted in self.requirements:
            if wanted.kind != "metric":
                yield wanted
                continue
            given = wanted.subject
            names = [given] if given in metrics else [m.name for m in resolve_metrics([given])]
            if not names:
                raise InputError(f'The requirement "{wanted}" names no metric.')
            for name in names:
                if name not in metrics:
                    raise InputError(f'"{wanted}": the run has no {name}. Add it with -m {name}.')
                wanted.check_scale(metrics[name].low, metrics[name].high)
                yield replace(wanted, subject=name)

    def _check(self, table: Table, wanted: Requirement) -> Check:
        match wanted.kind:
            case "latency":
                return limits.check_latency(table, wanted, self.confidence)
            case "cost" | "cost_per_row":
                return limits.check_cost(table, wanted)
            case "reviewed":
                return limits.check_reviewed(table, wanted)
        calibration = self.calibration
        if not (calibration and (corrected := calibration.corrected(wanted.subject))):
            return limits.check_metric(table, wanted, self.confidence)
        if calibration.is_of(table.run):
            return limits.check_metric(table, wanted, self.confidence, corrected)
        check = limits.check_metric(table, wanted, self.confidence)
        remark = "It is not corrected: the calibration's labels are of other answers"
        return msgspec.structs.replace(check, detail=f"{check.detail}. {remark}")


def verdict_of(checks: Iterable[Check]) -> GateResult:
    """One sure failure fails the gate, whatever else is in doubt."""
    every = tuple(checks)
    reached = {"pass", *(check.verdict for check in every)}
    return GateResult(next(verdict for verdict in GRAVEST_FIRST if verdict in reached), every)
