"""The lab's closing table and its recommendation."""

from collections.abc import Iterator

from ragauge.lab.advice import Advice
from ragauge.lab.experiment import Outcome
from ragauge.report.blocks import Block, Grid, Heading, Line
from ragauge.report.display import MISSING, duration, figure, interval, money, signed
from ragauge.runs.run import Run


def lab_blocks(outcome: Outcome) -> Iterator[Block]:
    metric, runs = outcome.advice.metric, outcome.runs
    yield Heading(f"Strategies by {metric}")
    headers = ("", metric, "95% interval", "latency p50", "cost", "")
    yield Grid(headers, "<>>>><", [_row(run, metric, outcome) for run in runs])
    yield from map(Line, conclusions(outcome))


def conclusions(outcome: Outcome) -> Iterator[str]:
    if outcome.left_out:
        yield (
            f"Left out for lack of a model: {', '.join(outcome.left_out)}. "
            "--model hf:google/flan-t5-base needs no key."
        )
    for run in outcome.runs:
        if run.is_incomplete:
            scores = (score for row in run for score in row.scores.values())
            cause = next(score.reason for score in scores if score.status == "failed")
            yield f"{run.name} has failed scores; the first: {cause}"
    if len(outcome.runs) == 1:
        return
    advice, baseline = outcome.advice, outcome.runs[0].name
    differences = {
        contrast.name: contrast.metrics[advice.metric]
        for contrast in outcome.comparison.comparisons
        if advice.metric in contrast.metrics
    }
    if advice.choice is None:
        yield f"No recommendation: nothing is shown to beat {baseline} on {advice.metric}."
        return
    gain = differences[advice.choice]
    yield (
        f"Recommendation: {advice.choice}. Against {baseline}, {advice.metric} changes by "
        f"{signed(gain.difference)} ({signed(gain.low)} to {signed(gain.high)})."
    )
    if advice.as_good:
        yield f"Faster or cheaper, and not shown to be worse than it: {', '.join(advice.as_good)}."


def _row(run: Run, metric: str, outcome: Outcome) -> tuple[str | Line, ...]:
    summary, target = run.summary[metric], run.outcome.target
    return (
        run.name,
        figure(summary.mean),
        interval(summary.low, summary.high),
        duration(target.latency.get("p50") if target else None),
        money(target.cost) if target else MISSING,
        Line("baseline", "dim") if run is outcome.runs[0] else _verdict(run.name, outcome.advice),
    )


def _verdict(name: str, advice: Advice) -> Line:
    if name in advice.better:
        return Line("better", "green")
    return Line("worse", "red") if name in advice.worse else Line("unclear")
