"""Compared runs' quality, charted against what their systems take in time and money."""

from collections.abc import Callable

from ragauge.report.charts import Plot, Point, Series, plot, round_axis
from ragauge.report.display import duration, figure, money
from ragauge.report.overview import most_telling_first
from ragauge.runs.compare.records import ComparedRun, Comparison


def leading_metric(comparison: Comparison) -> str | None:
    names = (name for contrast in comparison.comparisons for name in contrast.metrics)
    return next(iter(most_telling_first(names)), None)


def tradeoffs(comparison: Comparison, metric: str | None) -> dict[str, Plot]:
    """A chart for latency and one for cost, by title, where two runs or more recorded it."""
    scored = [run for run in comparison.runs if metric in run.metrics]
    targets = [(run, run.target) for run in scored if run.target and run.target.calls]
    latencies = [(run, target.latency["p50"]) for run, target in targets if target.latency]
    costs = [(run, t.cost / t.calls * 1000) for run, t in targets if t.cost is not None]
    axes = (("median latency", latencies, duration), ("cost of 1,000 questions", costs, money))
    return {
        title: _scatter(placed, str(metric), words)
        for title, placed, words in axes
        if len(placed) > 1 and any(amount for _, amount in placed)
    }


def _scatter(
    placed: list[tuple[ComparedRun, float]], metric: str, words: Callable[[float], str]
) -> Plot:
    series = []
    for run, amount in placed:
        summary = run.metrics[metric]
        label = f"{run.info.name}: {figure(summary.mean)} at {words(amount)}"
        point = Point(amount, summary.mean, summary.low, summary.high, label)
        series.append(Series(run.info.name, [point], "dots"))
    scale, ticks = round_axis([0, *(amount * 1.05 for _, amount in placed)])
    return plot(series, scale, [(tick, words(tick)) for tick in ticks])
