"""Scoring one trace, with the judges and metrics that score a test set."""

import logging

from ragauge.core.cache import Cache, digest
from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.judges.factory import make_judge
from ragauge.metrics.base import Metric
from ragauge.metrics.catalogue import missing_fields, resolve_metrics
from ragauge.metrics.rank import rank_metric
from ragauge.models.chat import LlmOptions
from ragauge.monitor.measures import JUDGED_NDCG
from ragauge.monitor.options import ServeOptions
from ragauge.runs.scoring import Scorer
from ragauge.store.scoring_queue import TraceResult
from ragauge.tracing.samples import TraceSample

DEFAULT_METRICS = ("faithfulness", "grounded", "answer_relevance", "context_relevance")
TRACE_FIELDS = ("question", "history", "contexts", "retrieved_ids", "answer", "tools", "group")
log = logging.getLogger("ragauge.serve")


class TraceScorer:
    """Making one checks the names of the judge and the metrics, and loads no model."""

    def __init__(self, options: ServeOptions, cache: Cache) -> None:
        self.metrics = _online_metrics(options.metrics)
        self.judge = make_judge(options.judge, cache, LlmOptions(base_url=options.base_url))
        Scorer(self.metrics, self.judge)

    async def score(self, found: TraceSample, earlier: TraceResult | None) -> TraceResult:
        """`earlier` is returned as it is when the spans since then have changed nothing."""
        key = digest(found.sample.to_record(), found.gaps, [metric.name for metric in self.metrics])
        if earlier and earlier.digest == key:
            return earlier
        skipped = {m.name: Score.skipped(gap) for m in self.metrics if (gap := _gap(m, found.gaps))}
        result = await Scorer(self.metrics, self.judge, skipped).score(found.sample)
        scores = dict(result.scores)
        if relevance := scores.get("context_relevance"):
            scores[JUDGED_NDCG] = _judged_ndcg(relevance)
        judged = any(metric.needs and metric.name not in skipped for metric in self.metrics)
        judge = self.judge.info.name if judged else None
        return TraceResult(scores, key, judge, result.cause, result.judging)

    def failure(self, cause: str) -> TraceResult:
        return TraceResult({metric.name: Score.failed(cause) for metric in self.metrics})


def _online_metrics(names: tuple[str, ...]) -> list[Metric]:
    named = resolve_metrics(names or DEFAULT_METRICS)
    usable = [metric for metric in named if not missing_fields(metric, TRACE_FIELDS)]
    if left_out := ", ".join(metric.name for metric in named if metric not in usable):
        cause = f"Traces have no reference or gold ids, so they cannot be scored for {left_out}."
        if not usable:
            raise InputError(f"{cause} Name others with -m, or as `metrics` in [serve].")
        log.warning(cause)
    return usable


def _gap(metric: Metric, gaps: dict[str, str]) -> str | None:
    """Why the trace cannot give a metric what it reads."""
    # A user's metric may not say what it reads, and nearly all read the answer.
    shown = metric.rubric.shows if metric.rubric else ()
    for need in (*metric.reads, *shown) or ("answer",):
        usable = [name for name in need.split("|") if name in TRACE_FIELDS]
        if usable and all(name in gaps for name in usable):
            return gaps[usable[0]]
    return None


def _judged_ndcg(relevance: Score) -> Score:
    """nDCG@5 with the judge's verdicts for gold. Chunks that were never retrieved cannot count."""
    if relevance.value is None:
        return relevance
    chunks = relevance.chunks or ()
    gold = {str(rank): 1.0 for rank, chunk in enumerate(chunks) if chunk.relevant}
    if not gold:
        return Score.of(0, "no relevant chunk was retrieved")
    ndcg = rank_metric("ndcg@5")
    assert ndcg
    ranked = tuple(str(rank) for rank in range(len(chunks)))
    return ndcg.score_all([Sample(retrieved_ids=ranked, relevant_ids=gold)])[0]
