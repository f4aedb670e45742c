"""From names to metrics, and from a file's columns to the metrics that can run."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ragauge.core.errors import InputError
from ragauge.core.imports import import_object
from ragauge.core.metric_names import RAGAS_NAMES
from ragauge.core.settings import Settings, load_settings, suggest
from ragauge.metrics import answer, citations, declining, grounding, retrieval, rubrics, rules
from ragauge.metrics.base import Metric
from ragauge.metrics.configured import as_metric, configured_metric, configured_tables
from ragauge.metrics.rank import rank_metric

BUILT_IN: dict[str, Metric] = {
    found.name: found
    for family in (retrieval, grounding, citations, answer, declining, rules, rubrics)
    for found in (*vars(family).values(), answer.Correct(), answer.Completeness())
    if isinstance(found, Metric)
}
TRIAD = ("context_relevance", "grounded", "answer_relevance")
DEFAULTS = (
    *("faithfulness", "grounded", "answer_relevance", "correct", "abstention", "tool_accuracy"),
    *("context_relevance", "context_precision", "context_recall"),
    *("hit_rate@5", "precision@3", "recall@5", "mrr", "ndcg@5"),
)
NEED_PARAMETERS = {
    "keyword_density": 'keywords = ["…"]',
    "regex": 'required = ["…"] or forbidden = ["…"]',
}


def resolve_metrics(wanted: Iterable[Any]) -> list[Metric]:
    """Metrics from names, `module:name`, functions and `Metric`s, each once, in order."""
    settings = load_settings()
    found: dict[str, Metric] = {}
    for each in wanted:
        for one in _named(each, settings) if isinstance(each, str) else [as_metric(each)]:
            if (same := found.setdefault(one.name, one)) is not one and same.info != one.info:
                raise InputError(f'Two different metrics are named "{one.name}". Rename one.')
    return list(found.values())


def missing_fields(metric: Metric, fields: Collection[str]) -> list[str]:
    return [need for need in metric.reads if not any(name in fields for name in need.split("|"))]


def choose_metrics(
    named: Sequence[Metric], fields: Collection[str], place: str, *, with_defaults: bool
) -> list[Metric]:
    """The named metrics, which must be able to run, after the defaults that the fields allow."""
    present = f"It has: {', '.join(sorted(fields)) or 'none of our fields'}."
    cure = "Name a column as one of ours with --column OURS=THEIRS."
    for metric in named:
        if missing := missing_fields(metric, fields):
            needs = " and ".join(need.replace("|", " or ") for need in missing)
            raise InputError(
                f'{place}: "{metric.name}" needs {needs}, which is absent or blank in every row. '
                f"{present} {cure}"
            )
    defaults = resolve_metrics(DEFAULTS) if with_defaults else []
    allowed = [metric for metric in defaults if not missing_fields(metric, fields)]
    chosen = list({metric.name: metric for metric in (*allowed, *named)}.values())
    if not chosen:
        raise InputError(
            f"{place} has nothing to score: it needs answers or retrieved chunks, or a --target "
            f"to get them from. {present} {cure}"
        )
    return chosen


def _named(given: str, settings: Settings) -> list[Metric]:
    if "," in given:
        return [m for part in given.split(",") if part.strip() for m in _named(part, settings)]
    given = given.strip()
    if given in configured_tables(settings):
        return [configured_metric(given, settings)]
    if ":" in given:
        return [as_metric(import_object(given))]
    name = given.lower().replace("-", "_")
    name = RAGAS_NAMES.get(name, name)
    if name == "triad":
        return [BUILT_IN[part] for part in TRIAD]
    if found := BUILT_IN.get(name) or rank_metric(name):
        return [found]
    if name in NEED_PARAMETERS:
        raise InputError(
            f'"{name}" needs parameters. In {settings.path}, add a table [metric.{name}] '
            f"with {NEED_PARAMETERS[name]}."
        )
    known = {*BUILT_IN, *DEFAULTS, *configured_tables(settings), "map", "triad"}
    hint = suggest(name, known) or f" The metrics are: {', '.join(sorted(known))}."
    raise InputError(f'There is no metric named "{given}".{hint}')
