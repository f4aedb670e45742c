"""Runs made from stated scores, so that gates and comparisons are tested alone."""

from datetime import UTC, datetime

from ragauge.core.results import DatasetInfo, JudgeInfo, MetricInfo, Result, RunInfo
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.runs.loading import stored_run
from ragauge.runs.run import Run
from ragauge.runs.summary import Summariser
from ragauge.store.runs import RunRecords

FAILED = Score.failed("the judge timed out")
SKIPPED = Score.skipped("the row has no reference")
JUDGE = JudgeInfo("local", "1")
JUDGED = MetricInfo("1", judged=True)


def made(scores, name="run", rows=None, calls=None, judge=JUDGE, infos=None):
    """`scores` maps metrics to their values or scores, and `rows` maps fields to their values."""
    results = []
    for number, values in enumerate(zip(*scores.values(), strict=True)):
        fields = {field: cells[number] for field, cells in (rows or {}).items()}
        sample = Sample.from_record({"id": f"q{number}", "question": "Why?", **fields})
        own = [value if isinstance(value, Score) else Score.of(value) for value in values]
        call = calls[number] if calls else None
        results.append(Result(sample, dict(zip(scores, own, strict=True)), target_call=call))
    info = RunInfo(
        id=f"id-{name}",
        name=name,
        created=datetime.now(UTC),
        ragauge="0",
        dataset=DatasetInfo("rows", "digest"),
        judge=judge,
        metrics={metric: (infos or {}).get(metric, JUDGED) for metric in scores},
    )
    summariser = Summariser(info.metrics, ())
    summariser.add(results)
    return Run(
        info, summariser.outcome(), lambda: iter(results), lambda at: {n: results[n] for n in at}
    )


def stored(run, store):
    records = RunRecords(store)
    key = records.begin(run.info, "job")
    records.add_results(key, 0, run.rows)
    records.end(key, "finished", run.info, run.outcome)
    return stored_run(records, records.find(run.id))
