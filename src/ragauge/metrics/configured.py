"""Metrics that `ragauge.toml` defines, each in a `[metric.NAME]` table."""

import copy
from typing import Any

import msgspec
from msgspec import Struct

from ragauge.core.errors import InputError
from ragauge.core.imports import import_object
from ragauge.core.settings import Settings
from ragauge.metrics.base import FunctionMetric, Metric
from ragauge.metrics.rubrics import SHOWABLE, Rubric
from ragauge.metrics.rules import KeywordDensity, Regex


class KeywordTable(Struct, forbid_unknown_fields=True):
    keywords: str | list[str]
    threshold: float | None = None


class PatternTable(Struct, forbid_unknown_fields=True):
    required: str | list[str] = []
    forbidden: str | list[str] = []


class RubricTable(Struct, forbid_unknown_fields=True):
    criteria: str
    levels: dict[int, str] | None = None
    shows: tuple[str, ...] = SHOWABLE[:3]
    higher_is_better: bool = True


class CodeTable(Struct, forbid_unknown_fields=True):
    use: str


def as_metric(thing: Any) -> Metric:
    """A metric from a `Metric`, a subclass of it, or a plain function."""
    if isinstance(thing, type) and issubclass(thing, Metric):
        return thing()
    if isinstance(thing, Metric):
        return thing
    if callable(thing):
        return FunctionMetric(thing)
    raise InputError(f"{thing!r} is not a metric: give a name, a function or a Metric.")


def _imported(name: str, use: str) -> Metric:
    found = copy.copy(as_metric(import_object(use)))
    found.name = name
    if found.rubric:
        found.rubric = msgspec.structs.replace(found.rubric, name=name)
    return found


# A table's kind shows in its keys.
KINDS: dict[str, tuple[type[Struct], Any]] = {
    "keywords": (KeywordTable, KeywordDensity),
    "required": (PatternTable, Regex),
    "forbidden": (PatternTable, Regex),
    "criteria": (RubricTable, Rubric),
    "use": (CodeTable, _imported),
}


def configured_tables(settings: Settings) -> dict[str, dict[str, Any]]:
    return settings.section("metric", dict[str, dict[str, Any]], {})


def configured_metric(name: str, settings: Settings) -> Metric:
    table, place = configured_tables(settings)[name], f"{settings.path}, [metric.{name}]"
    kind = next((KINDS[key] for key in KINDS if key in table), None)
    if kind is None:
        raise InputError(f"{place} needs one of these keys: {', '.join(KINDS)}.")
    shape, build = kind
    try:
        options = msgspec.convert(table, shape, str_keys=True)
        built: Metric = build(name=name, **msgspec.structs.asdict(options))
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{place}: {error}") from error
    return built
