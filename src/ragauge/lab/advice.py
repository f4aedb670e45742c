"""Which run to recommend, if the evidence supports any."""

from collections.abc import Sequence

from msgspec import Struct

from ragauge.runs.compare import Comparison, compare_tables
from ragauge.runs.table import Table
from ragauge.stats.paired import LEVEL, holm


class Advice(Struct, frozen=True):
    """Runs by name, against the baseline on `metric`, corrected for the number of them.

    `choice` is the best of the `better` ones. `as_good` are the others of those that are faster
    or cheaper than it, and not shown to be worse.
    """

    metric: str
    choice: str | None
    better: list[str]
    worse: list[str]
    as_good: list[str]


def advise(tables: Sequence[Table], comparison: Comparison, metric: str) -> Advice:
    # A run that failed on some rows was measured on easier ones than the rest.
    tested = [
        (table, contrast.metrics[metric])
        for table, contrast in zip(tables[1:], comparison.comparisons, strict=True)
        if metric in contrast.metrics and not table.run.summary[metric].failed
    ]
    sign = 1 if tables[0].run.info.metrics[metric].higher_is_better else -1
    p_values = holm([difference.p_value for _, difference in tested])
    gains = [
        (sign * difference.difference, table)
        for (table, difference), p_value in zip(tested, p_values, strict=True)
        if p_value <= LEVEL
    ]
    gains.sort(key=lambda item: -item[0])
    better = [table for gain, table in gains if gain > 0]
    return Advice(
        metric,
        choice=better[0].run.name if better else None,
        better=[table.run.name for table in better],
        worse=[table.run.name for gain, table in gains if gain < 0],
        as_good=[table.run.name for table in better[1:] if _serves(table, better[0], metric)],
    )


def _serves(table: Table, best: Table, metric: str) -> bool:
    own, theirs = table.run.outcome.target, best.run.outcome.target
    if not (own and theirs):
        return False
    saves = own.latency["p50"] < theirs.latency["p50"] / 2 or (own.cost or 0) < (theirs.cost or 0)
    difference = compare_tables([best, table], changed=0).comparisons[0].metrics.get(metric)
    return saves and difference is not None and difference.verdict != "worse"
