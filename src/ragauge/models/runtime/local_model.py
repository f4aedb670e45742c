"""What the local models share: loading on first use, once a process, and the cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ragauge.models.runtime import files

if TYPE_CHECKING:
    from ragauge.models.runtime.encoder import Encoder

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 16
THREADS = min(
    _MOST_THREADS,
    len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1,
)
_loading = threading.Lock()


class LocalModel:
    """`name` is a Hugging Face model or a folder. `exact` keeps its weights in 32 bits."""

    classifies = True

    def __init__(self, name: str, exact: bool = False) -> None:
        self.name, self._exact = name, exact
        self._encoder: Encoder | None = None

    @property
    def identity(self) -> str:
        """What tells it from any other model. Loads nothing."""
        return files.identify(self.name)

    @property
    def encoder(self) -> "Encoder":
        if self._encoder is None:
            folder = files.locate(self.name)
            with _loading:
                self._encoder = _load(folder, files.stamp(folder), self.classifies, self._exact)
        return self._encoder


def on_all_cores(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    return list(_pool().map(work, items))


def windows(tokens: list[int], size: int) -> list[list[int]]:
    """Overlapping stretches of at most `size` tokens that together hold them all."""
    overlap = size // 4
    starts = range(0, max(len(tokens) - overlap, 1), size - overlap)
    return [tokens[start : start + size] for start in starts]


@cache
def _load(folder: Path, _stamp: str, classifies: bool, exact: bool) -> "Encoder":
    from ragauge.models.runtime.encoder import Encoder

    return Encoder(folder, classifies=classifies, exact=exact)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, "ragauge-model")


if hasattr(os, "register_at_fork"):  # a forked child has the pool, and none of its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
