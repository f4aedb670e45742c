"""The functions that `import ragauge` offers."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypedDict, Unpack

from ragauge.core.cache import NoCache
from ragauge.core.errors import InputError
from ragauge.core.loops import run_sync
from ragauge.core.results import Result
from ragauge.core.sample import FIELDS, Sample
from ragauge.core.score import Score
from ragauge.core.settings import load_settings, suggest
from ragauge.datasets.rows import sample_from
from ragauge.judges.base import Judge
from ragauge.judges.factory import LOCAL, make_judge
from ragauge.metrics.catalogue import choose_metrics, resolve_metrics
from ragauge.models.chat import LlmOptions
from ragauge.runs.run import Run
from ragauge.runs.scoring import Scorer
from ragauge.runs.targets.base import Target
from ragauge.tracing.evaluation import record_evaluation

Place = str | os.PathLike[str]


class EvaluateOptions(TypedDict, total=False):
    """Each is the `ragauge eval` flag of the same name."""

    judge: str | Sequence[str] | None
    base_url: str | None
    escalate: str | None
    concurrency: int
    budget: float | None
    timeout: float
    name: str | None
    params: Mapping[str, Any]
    columns: Mapping[str, str]
    limit: int | None
    target: Any
    resume: bool
    require: str | Sequence[str]
    confidence: bool
    baseline: Place | Run | None
    max_drop: float | None
    calibration: Place | None
    engine: str
    out: Place | Sequence[Place]
    store: Place | None


class Scores(Mapping[str, Score]):
    """One answer's scores, by metric name. `cause` says why it fails, if it does."""

    def __init__(self, result: Result) -> None:
        self.sample, self.scores, self.cause = result.sample, result.scores, result.cause

    def __getitem__(self, metric: str) -> Score:
        return self.scores[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores)

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        shown = {
            name: s.status if s.value is None else round(s.value, 3) for name, s in self.items()
        }
        return f"Scores({shown})"


async def aevaluate(data: Any, metrics: Any = None, **options: Unpack[EvaluateOptions]) -> Run:
    """Score a file, a stored dataset, a list of dicts, a DataFrame or a Hugging Face dataset.

    The run is kept in the store. With no `metrics`, the defaults that the columns allow are run.
    """
    # Imported here so that an inline `score` never loads the store.
    from ragauge.report.export import check_output, export_run
    from ragauge.runs.evaluate import evaluate as run_evaluation
    from ragauge.runs.options import Options
    from ragauge.store.database import Store

    known = EvaluateOptions.__annotations__
    for name in options.keys() - known.keys():
        raise TypeError(f'evaluate() has no option "{name}".{suggest(name, known)}')
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    paths = [Path(path) for path in _listed(given.pop("out", None))]
    for path in paths:
        check_output(path)
    judges, base_url = _judge_and_server(given.pop("judge", None), given.pop("base_url", None))
    limits = {
        name: given.pop(name) for name in ("concurrency", "budget", "timeout") if name in given
    }
    if (target := given.get("target")) is not None and not isinstance(target, Target):
        given["target"] = Target(system=target, base_url=base_url)
    store = Store(given.pop("store", None))
    chosen = Options(
        metrics=_wanted(metrics),
        judge=judges,
        llm=LlmOptions(base_url=base_url, **limits),
        require=_listed(given.pop("require", None)),
        **given,
    )
    with store:  # closing frees the connections; the run reopens one when its rows are read
        run = await run_evaluation(data, chosen, store)
        for path in paths:
            export_run(run, path)
    return run


def evaluate(data: Any, metrics: Any = None, **options: Unpack[EvaluateOptions]) -> Run:
    """`aevaluate`, for sync code. It also works where an event loop is running."""
    return run_sync(aevaluate(data, metrics, **options))


async def ascore(
    sample: Sample | Mapping[str, Any] | None = None,
    /,
    *,
    metrics: Any = None,
    judge: str | Sequence[str] | None = None,
    base_url: str | None = None,
    **fields: Any,
) -> Scores:
    """Score one answer, given as a sample or by its fields. Nothing is stored."""
    if not isinstance(sample, Sample):
        sample = sample_from({**(sample or {}), **fields})
    elif fields:
        raise InputError("Give score() a Sample or its fields, not both.")
    present = [name for name in FIELDS if name != "id" and getattr(sample, name) is not None]
    named = resolve_metrics(_wanted(metrics))
    chosen = choose_metrics(named, present, "score()", with_defaults=not named)
    judges, base_url = _judge_and_server(judge, base_url)
    is_local = set(judges) <= {LOCAL}
    asked = (
        _local_judge() if is_local else make_judge(judges, NoCache(), LlmOptions(base_url=base_url))
    )
    started = time.perf_counter()
    try:
        result = await Scorer(chosen, asked).score(sample)
    finally:
        if not is_local:
            await asked.aclose()
    record_evaluation(sample, result.scores, asked.info.name, time.perf_counter() - started)
    return Scores(result)


def score(sample: Sample | Mapping[str, Any] | None = None, /, **options: Any) -> Scores:
    """`ascore`, for sync code: `score(question=…, answer=…, contexts=[…])["faithfulness"]`."""
    return run_sync(ascore(sample, **options))


def load_run(reference: Place, store: Place | None = None) -> Run:
    """A run by its id, by its name (the newest finished one), or from a results file."""
    from ragauge.runs import loading
    from ragauge.store.database import Store

    return loading.load_run(reference, Store(store) if store else None)


def export(run: Run, path: Place) -> None:
    """Write a run's rows or its report. The extension picks the format."""
    from ragauge.report.export import export_run

    export_run(run, Path(path))


@lru_cache(maxsize=1)
def _local_judge() -> Judge:
    """One for the process, so that its models stay loaded."""
    return make_judge([LOCAL], NoCache())


def _wanted(metrics: Any) -> list[Any]:
    return _listed(metrics) or _listed(load_settings().values.get("metrics"))


def _judge_and_server(judge: Any, base_url: str | None) -> tuple[list[str], str | None]:
    settings = load_settings()
    from_outside = os.environ.get("RAGAUGE_JUDGE", "").split() or settings.values.get("judge")
    return _listed(judge or from_outside), base_url or settings.option("base_url")


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | set) else [given]
