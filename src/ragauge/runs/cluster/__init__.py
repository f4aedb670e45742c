"""`--engine ray`: the local judge and the metrics run on a cluster's workers.

LLM requests and the store stay in this process. So there is one budget and one rate limit, no key
leaves the machine, and a worker that dies loses nothing that was paid for.
"""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from ragauge.core.cache import Cache
from ragauge.core.errors import InputError, MissingExtra, RagaugeError, RunStopped

if TYPE_CHECKING:
    from ragauge.judges.base import Judge
    from ragauge.runs.scoring import Scorer

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
try:
    import ray
except ImportError as error:
    raise MissingExtra("--engine ray", "ray") from error

RETRIES = 3
"""Times that Ray runs a task again after its worker dies."""
CONNECT_SECONDS = 10


class Cluster:
    """Joins a running cluster. It starts none: that would open ports, and Ray would call out."""

    def __enter__(self) -> Self:
        self._is_ours = not ray.is_initialized()
        if self._is_ours:
            _connect(os.environ.get("RAY_ADDRESS") or "auto")
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_ours:
            ray.shutdown()

    def local_judge(self, cache: Cache) -> "Judge":
        from ragauge.runs.cluster.judging import ClusterJudge

        return ClusterJudge(cache)

    def scorer(self, *arguments: Any) -> "Scorer":
        from ragauge.runs.cluster.counting import ClusterScorer

        return ClusterScorer(*arguments)


def remote(function: Any) -> Any:
    return ray.remote(max_retries=RETRIES)(function)


def cores() -> int:
    return max(int(ray.cluster_resources().get("CPU", 0)), 1)


@contextmanager
def explaining_errors() -> Iterator[None]:
    """Raise what a task raised, as it would have been raised here."""
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, ImportError) and not isinstance(error.cause, RagaugeError):
            raise InputError(f"A Ray worker lacks a package: {error.cause}.") from error
        raise error.cause from error
    except ray.exceptions.RayError as error:
        cause = str(error).strip().partition("\n")[0]
        raise RunStopped(
            f"The Ray cluster failed: {cause} Every verdict so far is kept: run the command again."
        ) from error


def _connect(address: str) -> None:
    try:
        place = urlsplit(address if "//" in address else f"//{address}")
        if place.port:  # Ray would go on trying for minutes
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        where = "on this machine" if address == "auto" else f"at {address} ({error})"
        raise InputError(
            f"No Ray cluster answers {where}. Name one in RAY_ADDRESS, or start one with "
            "`ray start --head --disable-usage-stats`."
        ) from error
