"""A run made from TREC files: a row for each judged query. It is not kept in the store."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from ragauge import __version__
from ragauge.core.cache import digest
from ragauge.core.errors import InputError
from ragauge.core.results import DatasetInfo, MetricSummary, Outcome, Result, RunInfo
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.metrics.rank import RankMetric, rank_metric
from ragauge.metrics.rank_trec import read_trec
from ragauge.runs.run import Run
from ragauge.stats.intervals import estimate

DEFAULT_METRICS = ("hit_rate@5", "precision@3", "recall@5", "mrr", "ndcg@5", "ndcg@10", "map")


def rank_run(
    qrels: Path,
    ranking: Path,
    names: Sequence[str] = (),
    *,
    level: int = 1,
    depth: int | None = None,
    name: str | None = None,
) -> Run:
    """Grades from `level` up are relevant. Only each query's best `depth` results count."""
    metrics = {metric.name: metric for metric in map(_metric, names or DEFAULT_METRICS)}
    found = read_trec(qrels, ranking, level=level, depth=depth)
    values = {key: metric.values(found.rankings) for key, metric in metrics.items()}
    rows = len(found.queries)

    variant = f"-l{level}" * (level != 1) + f"-M{depth}" * bool(depth)
    info = RunInfo(
        id=f"r{secrets.token_hex(4)}",
        name=name or ranking.stem,
        created=datetime.now(UTC),
        ragauge=__version__,
        dataset=DatasetInfo(str(qrels), digest(found.queries, found.rankings.wanted.tolist())),
        judge=None,
        metrics={k: replace(m.info, version=m.version + variant) for k, m in metrics.items()},
    )
    summary = {key: MetricSummary(*estimate(each), rows, 0, 0) for key, each in values.items()}

    def result_at(position: int) -> Result:
        scores = {key: Score.of(each[position]) for key, each in values.items()}
        return Result(Sample(id=found.queries[position]), scores)

    def results_at(positions: Iterable[int]) -> dict[int, Result]:
        return {position: result_at(position) for position in positions}

    outcome = Outcome(rows=rows, metrics=summary, notes=tuple(found.notes))
    return Run(info, outcome, lambda: map(result_at, range(rows)), results_at)


def _metric(name: str) -> RankMetric:
    if (metric := rank_metric(name)) is None:
        raise InputError(
            f'"{name}" is not a rank metric. They are precision@k, recall@k, hit_rate@k, '
            "ndcg@k, mrr and map, as in -m ndcg@10."
        )
    return metric
