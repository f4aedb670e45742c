"""A run from start to end: read, ask the target, score, sum up, and gate."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import AsyncExitStack, aclosing, contextmanager, suppress
from dataclasses import replace as replace_fields
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from ragauge.core.cache import digest
from ragauge.core.errors import InputError, StoreError
from ragauge.core.findings import Usage
from ragauge.core.results import Outcome, Result
from ragauge.core.sample import OUTPUT_FIELDS
from ragauge.core.score import Score
from ragauge.datasets.matching import IdWatch
from ragauge.datasets.reading import open_data
from ragauge.judges.base import Judge
from ragauge.judges.factory import LOCAL, local_judge, make_judge
from ragauge.judges.panel import same_family_warning
from ragauge.metrics.base import BatchMetric, Metric
from ragauge.metrics.catalogue import choose_metrics, missing_fields, resolve_metrics
from ragauge.runs.gate import Gate
from ragauge.runs.loading import load_run, stored_run
from ragauge.runs.options import Options
from ragauge.runs.provenance import new_run_info
from ragauge.runs.run import Run
from ragauge.runs.scoring import Scorer
from ragauge.runs.summary import Summariser
from ragauge.runs.targets.asking import Asker, open_caller
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store
from ragauge.store.runs import RunRecords, StoredRun
from ragauge.tracing.evaluation import RunTracer

if TYPE_CHECKING:
    from ragauge.runs.cluster import Cluster

CIRCULAR = Score.skipped("the reference is a copy of the contexts, so this would be circular")
CIRCULAR_METRICS = ("context_recall", "context_entity_recall", "context_precision")
JOINED = Score.skipped("the contexts came joined into one string, so they have no ranks")
ORDERED_METRICS = ("context_precision", "context_utilization")


class Estimate(NamedTuple):
    rows: int
    metrics: list[str]
    usage: Usage


async def evaluate(source: Any, options: Options, store: Store) -> Run:
    """Everything that can be refused is refused before any work starts."""
    async with AsyncExitStack() as closing:
        return await _Evaluation(source, options, store, closing).run()


async def estimate(source: Any, options: Options, store: Store) -> Estimate:
    """What the judge would be sent, without calling it. Records no run."""
    if options.target:
        raise InputError("--dry-run calls nothing, so it cannot know a target's answers.")
    options = replace_fields(options, llm=replace(options.llm, dry_run=True), engine="local")
    async with AsyncExitStack() as closing:
        return await _Evaluation(source, options, store, closing).estimate()


class _Evaluation:
    def __init__(self, source: Any, options: Options, store: Store, closing: AsyncExitStack):
        self.options, self.records, self.closing = options, RunRecords(store), closing
        self.seconds: dict[str, float] = {}
        self.gate = Gate.parse(
            require=options.require,
            confidence=options.confidence,
            baseline=None if options.baseline is None else load_run(options.baseline, store),
            max_drop=options.max_drop,
            calibration=options.calibration,
        )
        self.named = resolve_metrics(options.metrics)
        self.named += resolve_metrics(
            name for name in self.gate.metrics if all(name != each.name for each in self.named)
        )
        self.cluster = _open_cluster(options.engine, closing)
        self.judge: Judge | None = None
        if options.judge or options.escalate:
            self._open_judge()
        with self._timing("read"):
            self.data = open_data(source, columns=options.columns, limit=options.limit, store=store)
        self.notes = list(self.data.notes)

        self.caller = open_caller(options.target) if options.target else None
        fields = set(self.data.fields)
        if self.caller:
            # The file's retrieved ids are not used. The target's are checked once it has answered.
            self.notes = [note for note in self.notes if note not in self.data.id_notes]
            closing.push_async_callback(self.caller.aclose)
            if missing := set(self.caller.reads) - fields:
                raise InputError(f"{self.data.info.name} has no {min(missing)} for the target.")
            fields.update(OUTPUT_FIELDS)  # until the target shows what it really returns
        label = self.caller.label if self.caller else None
        self.info = new_run_info(self.data.info, label, options)
        self._prepare_scorer(fields)
        system = f"{self.info.target or ''} {options.params.get('model', '')}"
        if warning := same_family_warning([*options.judge, options.escalate or ""], system):
            self.notes.append(warning)
        self.summariser = Summariser({}, ())

    async def estimate(self) -> Estimate:
        judge = self.info.judge
        if judge and (judge.name != LOCAL or "embeddings" in judge.parameters):
            scorer = Scorer([m for m in self.scorer.metrics if m.needs], self.judge, self.settled)
            async for _ in scorer.score_all(Result(sample, {}) for sample in self.data):
                pass
        return Estimate(len(self.data), list(self.info.metrics), self._outcome().usage)

    async def run(self) -> Run:
        job = digest(self.data.info.digest, len(self.data), self.info.target, self.info.params)
        earlier = self.records.last_attempt(job) if self.options.resume else None
        self.key = self.records.begin(self.info, job)
        try:
            rows = await self._answered_rows(earlier)
            with self._timing("score"):
                await self._score(rows)
            if self.judge and self.info.judge:
                await self.judge.finish()
                # It now knows which parameters the server took.
                self.info = replace(self.info, judge=self.judge.info)
            run = self._as_run(self._outcome())
            if self.gate:
                run = self._as_run(replace(run.outcome, gate=self.gate.decide(run)))
        except BaseException:
            with suppress(StoreError):  # the first error is the one to tell
                self.records.end(self.key, "stopped", self.info, self._outcome())
            raise
        self.records.end(self.key, "finished", self.info, run.outcome)
        return run

    def _open_judge(self) -> Judge:
        """Not before it is named or needed, so that rank and rule metrics start quickly."""
        if self.judge is None:
            options, cache = self.options, StoredCache(self.records.store)
            local = self.cluster.local_judge if self.cluster else local_judge
            self.judge = make_judge(options.judge, cache, options.llm, options.escalate, local)
            self.closing.push_async_callback(self.judge.aclose)
        return self.judge

    def _prepare_scorer(self, fields: Collection[str], *, joined: bool = False) -> None:
        defaults = not self.options.metrics
        metrics = choose_metrics(self.named, fields, self.data.info.name, with_defaults=defaults)
        self.settled = {}
        if self.data.circular and not (self.caller and self.caller.retrieves):
            self.settled = {m.name: CIRCULAR for m in metrics if m.name in CIRCULAR_METRICS}
        if joined:
            self.settled |= {metric.name: JOINED for metric in metrics if _needs_ranks(metric)}
        calibration = self.gate.calibration
        judge = self._open_judge() if any(metric.needs for metric in metrics) else None
        scoring = metrics, judge, self.settled, calibration.apply if calibration else None
        self.scorer = self.cluster.scorer(*scoring) if self.cluster else Scorer(*scoring)
        judge_info = judge.info if judge else None
        described = {metric.name: metric.info for metric in metrics}
        self.gate.validate(described, judge_info, has_target=bool(self.caller))
        if calibration:
            described = {name: calibration.describe(name, info) for name, info in described.items()}
        self.info = replace(self.info, metrics=described, judge=judge_info)

    async def _answered_rows(self, earlier: StoredRun | None) -> Iterable[Result]:
        if not (self.caller and self.options.target):
            return (Result(sample, {}) for sample in self.data)
        if earlier and stored_run(self.records, earlier).is_incomplete:
            self.records.carry_answers(earlier.key, self.key)
            self.notes.append(f"Resumed with the target's answers from run {earlier.info.id}.")
        elif self.options.resume:
            self.notes.append("There was no unfinished run to resume, so every row was asked.")
        with self._timing("target"), RunTracer(self.records.store, self.info.id) as tracer:
            advance = self.options.progress("Asking the target", len(self.data))
            asker = Asker(self.caller, self.options.target, tracer)
            await asker.ask_all(self.data, self.records, self.key, advance)
        self._adapt_to_answers()
        return self.records.answers(self.key)

    def _adapt_to_answers(self) -> None:
        """Keep the default metrics that the target's replies allow."""
        given: set[str] = set()
        joined, ids = False, IdWatch()
        for row in self.records.answers(self.key):
            ids.add(row.sample)
            given.update(name for name in OUTPUT_FIELDS if getattr(row.sample, name) is not None)
            joined = joined or bool(row.target_call and row.target_call.joined)
        self.notes += ids.notes()
        if joined:
            self.notes.append(
                "The target returned its contexts joined into one string, where ranks mean "
                "nothing, so rank metrics are skipped. Return a list of chunks to have them."
            )
        if not given:
            return
        fields = (set(self.data.fields) - set(OUTPUT_FIELDS)) | given
        cure = "If its reply holds them, say where: --target-output contexts=PATH"
        for metric in self.named:
            if missing := missing_fields(metric, fields):
                needed = missing[0].partition("|")[0]
                cure = cure.replace("contexts", needed)
                raise InputError(
                    f'The target gave no {needed}, which "{metric.name}" needs. {cure}'
                )
        if given.isdisjoint(("contexts", "retrieved_ids")):
            self.notes.append(f"The target gave no contexts, so only answers are scored. {cure}")
        self._prepare_scorer(fields, joined=joined)

    async def _score(self, rows: Iterable[Result]) -> None:
        capped = [metric for metric in self.scorer.metrics if isinstance(metric, BatchMetric)]
        self.summariser = Summariser(self.info.metrics, capped)
        advance = self.options.progress("Scoring", len(self.data))
        async with aclosing(self.scorer.score_all(rows)) as batches:
            async for batch in batches:
                self.records.add_results(self.key, self.summariser.rows, batch)
                self.summariser.add(batch)
                advance(len(batch))

    def _outcome(self) -> Outcome:
        usage, notes = (self.judge.usage, self.judge.notes()) if self.judge else (Usage(), [])
        summed = self.summariser.outcome()
        return replace(summed, usage=usage, seconds=self.seconds, notes=(*self.notes, *notes))

    def _as_run(self, outcome: Outcome) -> Run:
        return stored_run(self.records, StoredRun(self.key, "finished", self.info, outcome))

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] = round(time.perf_counter() - started, 3)


def _open_cluster(engine: str, closing: AsyncExitStack) -> "Cluster | None":
    if engine == "local":
        return None
    if engine != "ray":
        raise InputError(f'The engine is "local" or "ray", not "{engine}".')
    from ragauge.runs.cluster import Cluster

    return closing.enter_context(Cluster())


def _needs_ranks(metric: Metric) -> bool:
    return isinstance(metric, BatchMetric) or metric.name in ORDERED_METRICS
