"""The metrics, counted on the workers a batch at a time."""

import asyncio
import inspect
import sys
import sysconfig
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, aclosing
from functools import cache, lru_cache
from types import ModuleType

import ray
from ray import cloudpickle

from ragauge import __version__
from ragauge.core.errors import InputError, describe_exception
from ragauge.core.results import Result
from ragauge.core.score import Score
from ragauge.judges.base import Judge
from ragauge.metrics.base import Metric
from ragauge.runs.cluster import cores, explaining_errors, remote
from ragauge.runs.concurrency import BATCH_SECONDS, in_batches, map_in_order
from ragauge.runs.scoring import BATCH_ROWS, Judged, Scorer


class ClusterScorer(Scorer):
    """Batches come back in order and are stored once, however often Ray had to run them."""

    def __init__(
        self,
        metrics: Sequence[Metric],
        judge: Judge | None,
        settled: Mapping[str, Score],
        adjust: Callable[[str, Score], Score] | None,
    ) -> None:
        super().__init__(metrics, judge, settled, adjust)
        self._packed = ray.put(_packed(Scorer(metrics, None, settled, adjust)))
        self._task = remote(_count)
        self._batch_rows = 1

    async def score_all(self, rows: Iterable[Result]) -> AsyncGenerator[list[Result], None]:
        judged = map_in_order(self.judge_row, rows, self._concurrency if self.judge else 1)
        under_way: deque[asyncio.Task[list[Result]]] = deque()
        window = 2 * cores()
        try:
            async with aclosing(in_batches(judged, lambda: self._batch_rows)) as batches:
                async for batch in batches:
                    under_way.append(asyncio.create_task(self._count_elsewhere(batch)))
                    while under_way and (under_way[0].done() or len(under_way) > window):
                        yield await under_way.popleft()
            while under_way:
                yield await under_way.popleft()
        finally:
            for task in under_way:
                task.cancel()
            await asyncio.gather(*under_way, return_exceptions=True)

    async def _count_elsewhere(self, batch: list[Judged]) -> list[Result]:
        with explaining_errors():
            results, seconds = await self._task.remote(__version__, self._packed, batch)
        # Slow metrics get small batches, so that every worker has some.
        affordable = int(BATCH_SECONDS * len(batch) / max(seconds, 1e-6))
        self._batch_rows = max(min(affordable, 2 * self._batch_rows, BATCH_ROWS), 1)
        return list(results)


def _packed(scorer: Scorer) -> bytes:
    """The modules of users' own metrics travel whole, since the workers may not have them."""
    with ExitStack() as undoing:
        for module in {inspect.getmodule(metric.score) for metric in scorer.metrics}:
            if module and _is_users_own(module):
                cloudpickle.register_pickle_by_value(module)
                undoing.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(scorer))
        except Exception as error:
            raise InputError(
                f"A metric cannot be sent to Ray's workers ({describe_exception(error)}). "
                "Make its clients and locks when it is first called."
            ) from error


def _is_users_own(module: ModuleType) -> bool:
    installed = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    is_ours = module.__name__.partition(".")[0] == "ragauge"
    is_installed = (getattr(module, "__file__", None) or "").startswith(installed)
    return module.__name__ in sys.modules and not (is_ours or is_installed)


def _count(version: str, packed: bytes, batch: list[Judged]) -> tuple[list[Result], float]:
    if version != __version__:
        raise InputError(f"A Ray worker has ragauge {__version__}, and this machine {version}.")
    scorer, started = _unpacked(packed), time.perf_counter()
    return _workers_loop().run(scorer.count(batch)), time.perf_counter() - started


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Scorer:
    """Once a worker, so that a metric keeps whatever it loads."""
    scorer: Scorer = cloudpickle.loads(packed)
    return scorer


_workers_loop = cache(asyncio.Runner)
