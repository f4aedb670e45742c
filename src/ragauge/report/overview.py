"""What a run's summary says, apart from how the terminal, Markdown or HTML lays it out."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from ragauge.core.findings import Claim, Usage
from ragauge.core.results import MetricInfo, MetricSummary, Outcome, Result, RunInfo
from ragauge.report.display import counted, duration, money, percent
from ragauge.runs.causes import CAUSES, CUSTOMARY_TARGETS
from ragauge.runs.run import Run

ANSWER_CLAIM_METRICS = ("faithfulness", "grounded", "factual_consistency")
GATE_WORDS = {"pass": "passed", "fail": "failed", "undecided": "undecided"}
LEADING_METRICS = ("faithfulness", "correct", "context_recall", "answer_relevance", "ndcg@5")
FAILING_ROWS_READ = 1000


class Target(NamedTuple):
    """The customary level for a rank metric, scaled down where the gold caps the metric."""

    customary: float
    ceiling: float
    met: bool

    @property
    def level(self) -> float:
        return self.customary * self.ceiling

    @property
    def explanation(self) -> str:
        return (
            f"the gold allows at most {self.ceiling:.2f}, so the customary "
            f"{self.customary:.2f} becomes {self.level:.2f}"
        )

    @property
    def scaled(self) -> bool:
        return round(self.level, 2) < self.customary


class MetricLine(NamedTuple):
    name: str
    info: MetricInfo
    summary: MetricSummary
    target: Target | None


class ShownRow(NamedTuple):
    """A row that a summary names."""

    position: int
    result: Result

    @property
    def label(self) -> str:
        return self.result.sample.id or f"row {self.position + 1}"

    @property
    def faults(self) -> list[Claim]:
        return [claim for claim in answer_claims(self.result) if not claim.supported]

    def sentence(self, claim: Claim) -> str:
        """The answer's own words for a claim, which a judge may have reworded."""
        return (self.result.sample.answer or "")[claim.start : claim.end] or claim.text


class CauseLine(NamedTuple):
    key: str
    title: str
    remedy: str
    rows: int
    examples: list[ShownRow]


class Overview(NamedTuple):
    metrics: list[MetricLine]
    causes: list[CauseLine]
    worst: list[ShownRow]
    failure: str | None
    facts: list[tuple[str, str]]


def overview_of(run: Run, failing: Iterable[Result] | None = None) -> Overview:
    """`failing` holds the rows with a failed score, where the caller can find them quickly."""
    outcome = run.outcome
    wanted = {*outcome.worst, *(at for cause in outcome.causes for at in cause.examples)}
    found = run.results_at(sorted(wanted)) if wanted else {}

    def shown(positions: Iterable[int]) -> list[ShownRow]:
        return [ShownRow(at, found[at]) for at in positions if at in found]

    causes = [
        CauseLine(c.cause, cause_title(c.cause), cause_remedy(c.cause), c.count, shown(c.examples))
        for c in outcome.causes
    ]
    failure = _failure(outcome, run if failing is None else failing)
    return Overview(metric_lines(run), causes, shown(outcome.worst), failure, _facts(outcome))


def metric_lines(run: Run) -> list[MetricLine]:
    return [
        MetricLine(name, run.info.metrics[name], summary, _target(name, summary, run.outcome))
        for name, summary in run.summary.items()
    ]


def most_telling_first(metrics: Iterable[str]) -> list[str]:
    """Each name once, for a place that has room for only the first few."""
    names = list(metrics)
    return [*dict.fromkeys([*(name for name in LEADING_METRICS if name in names), *names])]


def answer_claims(result: Result) -> tuple[Claim, ...]:
    """The answer's claims, with their verdicts against the chunks."""
    scores = (result.scores.get(name) for name in ANSWER_CLAIM_METRICS)
    return next((score.claims for score in scores if score and score.claims), ())


def cause_title(key: str) -> str:
    # A results file from another release may name a cause that this one lacks.
    return CAUSES[key].title if key in CAUSES else key


def cause_remedy(key: str) -> str:
    return CAUSES[key].remedy if key in CAUSES else ""


def dataset_label(info: RunInfo) -> str:
    dataset = info.dataset
    return f"{dataset.name}@{dataset.version}" if dataset.version else dataset.name


def setting(run: Run) -> list[str]:
    """What was run, in a few short phrases."""
    info = run.info
    phrases = [f"{counted(len(run), 'row')} of {dataset_label(info)}"]
    if info.target:
        phrases.append(f"target {info.target}")
    if info.judge:
        phrases.append(f"judge {info.judge.name}")
    return [*phrases, f"run {info.id}"]


def usage_text(usage: Usage) -> str:
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f"{counted(usage.requests, 'request')}, {tokens}, cost {money(usage.cost)}"


def _target(name: str, summary: MetricSummary, outcome: Outcome) -> Target | None:
    if name not in CUSTOMARY_TARGETS or summary.mean is None:
        return None
    customary, ceiling = CUSTOMARY_TARGETS[name], outcome.ceilings.get(name, 1.0)
    return Target(customary, ceiling, ceiling > 0 and summary.mean >= customary * ceiling - 1e-9)


def _failure(outcome: Outcome, results: Iterable[Result]) -> str | None:
    failed = sum(metric.failed for metric in outcome.metrics.values())
    if not failed:
        return None
    by_row = ([s.reason for s in row.scores.values() if s.status == "failed"] for row in results)
    reasons: Counter[str | None] = Counter()
    for row_reasons in islice(filter(None, by_row), FAILING_ROWS_READ):
        reasons.update(row_reasons)
        if reasons.total() == failed:
            break
    lead = f"{counted(failed, 'score')} failed"
    if not reasons:
        return lead
    [(reason, count)] = reasons.most_common(1)
    return f"{lead}: {reason}" if count == failed else f"{lead}, most often: {reason}"


def _facts(outcome: Outcome) -> list[tuple[str, str]]:
    def share(count: int) -> str:
        return f"{count:,} of {counted(outcome.rows, 'row')} ({percent(count, outcome.rows)})"

    facts = []
    if target := outcome.target:
        calls = f"{counted(target.calls, 'call')}, {counted(target.errors, 'error')}"
        latency = [f"{name} {duration(seconds)}" for name, seconds in target.latency.items()]
        facts.append(("Target", ", ".join([calls, *latency, f"cost {money(target.cost)}"])))
    if outcome.usage.requests:
        facts.append(("Judge", usage_text(outcome.usage)))
    if outcome.escalated:
        facts.append(("Escalated", f"{share(outcome.escalated)} went to the second judge"))
    if outcome.reviewed is not None:
        facts.append(("Reviewed", f"{share(outcome.reviewed)} approved"))
    return facts
