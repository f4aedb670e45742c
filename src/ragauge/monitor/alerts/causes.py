"""What changed when an alert began, and which traces show it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from ragauge.monitor.alerts.quality import online_name
from ragauge.monitor.alerts.readings import Reading, Watch, shown
from ragauge.monitor.measures import MEASURES, by_segment, measure_named
from ragauge.store.database import Store
from ragauge.store.rollups import DAY
from ragauge.store.runs import StoredRun
from ragauge.store.totals import Segment, Totals
from ragauge.store.trace_records import TraceSummary
from ragauge.store.trace_search import TraceFilter, search_traces

EXAMPLES = 3
EXAMPLE_POOL = 200
SHIFT = 0.1
"""A model or version is suspect once its share of the queries has grown by this much."""
_FLAGS = {"thumbs_up": "thumbs_down", "task_success": "task_failed"}
_SIZES: dict[str, Callable[[TraceSummary], float | None]] = {
    "tokens": lambda trace: trace.tokens,
    "input_tokens": lambda trace: trace.input_tokens,
    "cost": lambda trace: trace.cost,
    "latency": lambda trace: trace.seconds,
    "retrieval_latency": lambda trace: trace.retrieval_seconds,
    "generation_latency": lambda trace: trace.generation_seconds,
}


def likely_causes(store: Store, watch: Watch, reading: Reading) -> tuple[str, ...]:
    name, start = online_name(watch.rule.measure), reading.window_start
    options: dict[str, Any] = dict(watch.labels)
    recent = by_segment(store, start, watch.now + 1, **options)
    usual = by_segment(store, start - 28 * DAY, start - 300, **options)
    if not usual:
        return ()
    causes = []
    for label in ("model", "version"):
        before = _shares(_by_label(usual, label))
        groups = _by_label(recent, label)
        for value, share in _shares(groups).items():
            was = before.get(value, 0.0)
            if value and (share - was >= SHIFT or (share and not was)):
                news = f"was {was:.0%} before" if was else "is new"
                figure = measure_named(name).read(groups[value])
                own = "" if figure is None else f"; its {name} is {shown(name, figure)}"
                causes.append(f'{label} "{value}" has {share:.0%} of the queries, and {news}{own}')
    return (*causes[:5], *_other_changes(name, _merged(recent), _merged(usual)))


def example_traces(store: Store, watch: Watch, reading: Reading) -> tuple[str, ...]:
    """The worst of the latest traces."""
    name = online_name(watch.rule.measure)
    measure, direction = measure_named(name), watch.rule.direction
    wanted: dict[str, Any] = {"since": reading.window_start, "until": watch.now + 1, **watch.labels}
    size = _SIZES.get(measure.source, lambda trace: trace.scores.get(name))
    if name not in MEASURES:
        wanted["metric"] = name
    elif measure.kind in ("rate", "quality"):
        wanted["flags"] = (_FLAGS.get(measure.source, measure.source),)
    traces = search_traces(store, TraceFilter(**wanted), limit=EXAMPLE_POOL).traces
    traces.sort(key=lambda trace: -direction * (size(trace) or 0))
    return tuple(trace.trace_id for trace in traces[:EXAMPLES])


def run_changes(runs: Sequence[StoredRun], reading: Reading) -> tuple[str, ...]:
    """How the latest golden run differs from the last one before the window."""
    earlier = [run for run in runs if run.info.created.timestamp() < reading.window_start]
    if not earlier:
        return ()
    old, new = _setup(earlier[0]), _setup(runs[0])
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    causes = [f"{key} changed from {old.get(key)} to {new.get(key)}" for key in changed]
    return (
        *causes,
        f"for the rows that fell: ragauge compare {earlier[0].info.id} {runs[0].info.id}",
    )


def _setup(run: StoredRun) -> dict[str, str | None]:
    info = run.info
    return {
        "the commit": info.git_commit and info.git_commit[:12],
        "the target": info.target,
        "the judge": f"{info.judge.name} {info.judge.version}" if info.judge else None,
        "the dataset": f"{info.dataset.name} {info.dataset.version or info.dataset.digest[:8]}",
        **info.params,
    }


def _other_changes(name: str, recent: Totals, usual: Totals) -> list[str]:
    """Upstream measures that moved too: a fault in retrieval shows in the answers."""
    changes = []
    for other, worse in (("empty_retrieval_rate", 1), ("context_relevance", -1)):
        now, before = (measure_named(other).read(totals) for totals in (recent, usual))
        if (
            other != name
            and now is not None
            and before is not None
            and worse * (now - before) > 0.05
        ):
            changes.append(f"{other} went from {shown(other, before)} to {shown(other, now)}")
    return changes


def _by_label(found: dict[Segment, Totals], label: str) -> dict[str, Totals]:
    groups: defaultdict[str, Totals] = defaultdict(Totals)
    for segment, totals in found.items():
        groups[getattr(segment, label)].merge(totals)
    return groups


def _merged(found: dict[Segment, Totals]) -> Totals:
    merged = Totals()
    for totals in found.values():
        merged.merge(totals)
    return merged


def _shares(groups: dict[str, Totals]) -> dict[str, float]:
    queries = sum(totals["latency"].count for totals in groups.values()) or 1
    return {value: totals["latency"].count / queries for value, totals in groups.items()}
