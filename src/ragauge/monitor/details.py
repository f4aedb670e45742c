"""Everything that is known of one trace."""

from dataclasses import dataclass

from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.store.database import Store
from ragauge.store.scoring_queue import ScoringQueue, TraceResult
from ragauge.store.trace_records import Feedback, TraceSummary
from ragauge.store.traces import TraceRecords
from ragauge.tracing.samples import to_sample
from ragauge.tracing.views import SpanView, view_trace


@dataclass(frozen=True)
class TraceDetail:
    """`spans` are in the order of a waterfall. `gaps` says why the sample lacks a field."""

    summary: TraceSummary
    spans: list[SpanView]
    sample: Sample
    gaps: dict[str, str]
    result: TraceResult | None
    unscored_because: str | None
    feedback: list[Feedback]

    @property
    def scores(self) -> dict[str, Score]:
        """The server's scores, and those that the app made inline."""
        inline = {name: Score.of(value) for name, value in self.summary.inline_scores.items()}
        online = self.result.scores if self.result else {}
        return inline | {n: s for n, s in online.items() if s.value is not None or n not in inline}


def load_trace(store: Store, trace_id: str) -> TraceDetail | None:
    """A production trace, or that of a run's target call."""
    records, queue = TraceRecords(store), ScoringQueue(store)
    trace_id = trace_id.lower().replace("\0", "")
    summary, views = records.summary(trace_id), view_trace(records.spans(trace_id))
    if summary is None or not views:
        return None
    is_queued, result = queue.holds(trace_id), queue.result(trace_id)
    because = None if result else _why_unscored(summary, is_queued)
    return TraceDetail(
        summary, views, *to_sample(views), result, because, records.feedback(trace_id)
    )


def _why_unscored(summary: TraceSummary, is_queued: bool) -> str:
    if summary.run_id:
        return "It belongs to a run, which holds its scores."
    if not summary.is_query:
        return "It has no question, retrieval or generation to score."
    return "It is waiting to be scored." if is_queued else "It is outside the share that is scored."
