"""What is asked of the lab, checked, and spelled out as one trial for each run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import PurePath
from typing import Any, NamedTuple

from ragauge.core.errors import InputError
from ragauge.core.imports import import_object
from ragauge.core.settings import suggest
from ragauge.lab.kit import Strategy
from ragauge.lab.strategies import BUILT_IN
from ragauge.models.chat import LlmOptions
from ragauge.runs.options import Progress, no_progress

DEFAULT_CHUNK_SIZE = 1000
DEFAULT_K = 5
SMALLEST_CHUNK = 50
MOST_RUNS = 100


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Each field is the `ragauge lab` option of the same name. The sequences are swept."""

    strategies: Sequence[str] = ()
    chunk_sizes: Sequence[int] = ()
    ks: Sequence[int] = ()
    embedding_models: Sequence[str] = ()
    chunk_overlap: int = 0
    embedding_base_url: str | None = None
    reranker: str | None = None
    vector_store: str | None = None
    model: str | None = None
    retrieval_only: bool = False
    fallback: str | None = None
    metrics: Sequence[Any] = ()
    judge: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    limit: int | None = None
    name: str | None = None
    llm: LlmOptions = field(default_factory=LlmOptions)
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        smallest = min(self.chunk_sizes, default=DEFAULT_CHUNK_SIZE)
        if smallest < SMALLEST_CHUNK:
            raise InputError(f"--chunk-size counts characters, and is {SMALLEST_CHUNK} or more.")
        if not 0 <= self.chunk_overlap <= smallest // 2:
            raise InputError(f"--chunk-overlap is from 0 to half the chunk size, {smallest // 2}.")
        if not all(1 <= k <= 1000 for k in self.ks):
            raise InputError("-k is from 1 to 1000.")


class Trial(NamedTuple):
    name: str
    embedding_model: str
    chunk_size: int
    k: int
    strategy: str
    build: Strategy


def trials(plan: Plan, default_embedder: str) -> list[Trial]:
    """The first is the baseline. A name holds only what differs between them."""
    models = list(dict.fromkeys(plan.embedding_models or [default_embedder]))
    sizes = list(dict.fromkeys(plan.chunk_sizes or [DEFAULT_CHUNK_SIZE]))
    ks = list(dict.fromkeys(plan.ks or [DEFAULT_K]))
    strategies = dict(map(_strategy, plan.strategies)) or BUILT_IN
    if (count := len(models) * len(sizes) * len(ks) * len(strategies)) > MOST_RUNS:
        raise InputError(f"This sweep makes {count} runs, and the most is {MOST_RUNS}. Narrow it.")
    short = [re.split(r"[:/\\]", model.rstrip("/\\"))[-1] for model in models]
    labels = dict(zip(models, short if len(set(short)) == len(short) else models, strict=True))

    def name(model: str, size: int, k: int, strategy: str) -> str:
        swept = ((f"size{size}", sizes), (f"k{k}", ks), (labels[model], models))
        details = (label for label, values in swept if len(values) > 1)
        return "-".join(filter(None, (plan.name, strategy, *details)))

    return [
        Trial(name(*choice), *choice, strategies[choice[-1]])
        for choice in product(models, sizes, ks, strategies)
    ]


def _strategy(given: str) -> tuple[str, Strategy]:
    if ":" in given:
        place, _, function = given.rpartition(":")
        module = PurePath(place).stem if place.endswith(".py") else place.rpartition(".")[2]
        name = module if function == "build" else function
        return f"own_{name}" if name in BUILT_IN else name, import_object(given)
    if (name := given.lower().replace("-", "_")) not in BUILT_IN:
        hint = suggest(name, BUILT_IN) or f" Choose from {', '.join(BUILT_IN)}, or file.py:build."
        raise InputError(f'There is no strategy named "{given}".{hint}')
    return name, BUILT_IN[name]
