"""All that `ragauge calibrate` can find out about a run's judge."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ragauge.core.errors import InputError
from ragauge.core.findings import Usage
from ragauge.core.results import GateResult, JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge
from ragauge.judges.factory import LOCAL, make_judge
from ragauge.metrics.base import Metric
from ragauge.metrics.catalogue import resolve_metrics
from ragauge.models.chat import LlmOptions
from ragauge.runs.calibration import Calibration
from ragauge.runs.calibration.against_labels import Agreement, calibrate, gather_labels, metric_in
from ragauge.runs.calibration.noise import Noise, measure_noise
from ragauge.runs.calibration.self_test import SelfTest, self_test
from ragauge.runs.gate import Gate
from ragauge.runs.options import Progress, no_progress
from ragauge.runs.run import GATE_EXIT_STATUS, Run
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store

TESTED_ROWS = 50


@dataclass(frozen=True, kw_only=True)
class Questions:
    """`labels` maps metrics to columns. The judge that is asked again is by default the run's."""

    labels: Mapping[str, str] = field(default_factory=dict)
    random: bool = False
    require: Sequence[str] = ()
    confidence: bool = False
    self_test: bool = False
    repeat: int | None = None
    metrics: Sequence[str] = ()
    judge: Sequence[str] = ()
    llm: LlmOptions = field(default_factory=LlmOptions)
    limit: int | None = None
    progress: Progress = no_progress


class Examination(Struct, frozen=True, kw_only=True):
    run: str
    name: str
    judge: JudgeInfo | None
    metrics: dict[str, Agreement]
    calibration: Calibration | None
    self_test: SelfTest | None = None
    repeat: Noise | None = None
    usage: Usage = Usage()
    gate: GateResult | None = None

    @property
    def exit_status(self) -> int:
        if self.gate:
            return GATE_EXIT_STATUS[self.gate.verdict]
        untested = self.self_test is not None and not self.self_test.supported
        failed = any(part and part.failed for part in (self.self_test, self.repeat))
        return GATE_EXIT_STATUS["undecided"] if untested or failed else 0


async def examine(run: Run, asked: Questions, store: Store) -> Examination:
    Gate.parse(asked.require)
    labels = gather_labels(run, asked.labels, store, random=asked.random)
    if not labels and (asked.require or not (asked.self_test or asked.repeat)):
        raise InputError(
            f"{run.name} has no labels. Name a column of them, as in --label grounded=COLUMN, or "
            "label rows in the review queue of `ragauge serve`. --self-test needs none."
        )
    agreements, calibration = calibrate(run, labels) if labels else ({}, None)
    found = Examination(
        run=run.id, name=run.name, judge=run.info.judge, metrics=agreements, calibration=calibration
    )
    if asked.require:
        gate = Gate.parse(asked.require, asked.confidence, calibration=calibration)
        for name in (metric_in(run, given) for given in gate.metrics):
            if name not in agreements or not agreements[name].corrected:
                raise InputError(
                    f"--require tests the corrected mean, and {name} has none: that takes labels "
                    "of rows drawn at random. If a column's rows were, add --random."
                )
        found = replace(found, gate=gate.decide(run))
    return await _ask_again(found, run, asked, store) if asked.self_test or asked.repeat else found


async def _ask_again(found: Examination, run: Run, asked: Questions, store: Store) -> Examination:
    specs = asked.judge or _own_judge(run.info.judge, asked.llm)
    if asked.repeat and set(specs) == {LOCAL}:
        raise InputError(
            "--repeat measures an LLM's noise, and the local judge gives the same scores every "
            "time. Add --judge PROVIDER:MODEL."
        )
    metrics = _judged_metrics(run, asked.metrics) if asked.repeat else []
    samples = _drawn(run, asked.limit or TESTED_ROWS)
    async with AsyncExitStack() as closing:
        judges: list[Judge] = []
        for repeat in range(asked.repeat or 1):
            judges.append(make_judge(specs, StoredCache(store), replace(asked.llm, repeat=repeat)))
            closing.push_async_callback(judges[-1].aclose)
        if asked.self_test:
            found = replace(found, self_test=await self_test(samples, judges[0], asked.progress))
        if asked.repeat:
            noise = await measure_noise(samples, metrics, judges, len(run), asked.progress)
            found = replace(found, repeat=noise)
        return replace(found, usage=sum((judge.usage for judge in judges), Usage()))


def _own_judge(judge: JudgeInfo | None, options: LlmOptions) -> Sequence[str]:
    """Rows go to an LLM only if the user names it or its server: a run's record is not enough."""
    specs: Sequence[str] = judge.parameters.get("judges", [judge.name]) if judge else [LOCAL]
    if set(specs) != {LOCAL} and not options.base_url:
        raise InputError(
            f"The run was judged by {', '.join(specs)}. Name the judge to ask with --judge, and "
            "give --base-url if the run had one."
        )
    return specs


def _judged_metrics(run: Run, named: Sequence[str]) -> list[Metric]:
    own = [name for name, info in run.info.metrics.items() if info.judged]
    if not (metrics := [metric for metric in resolve_metrics(named or own) if metric.needs]):
        raise InputError(f"{run.name} has no metric that asks a judge. Name one with -m.")
    return metrics


def _drawn(run: Run, most: int) -> list[Sample]:
    positions = np.random.default_rng(0).permutation(len(run))[:most].tolist()
    results = run.results_at(positions)
    return [results[at].sample for at in sorted(results) if results[at].sample.answer is not None]
