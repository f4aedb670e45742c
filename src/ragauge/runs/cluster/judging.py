"""The local judge, with its models on the workers and its cache here."""

import os
from functools import lru_cache

import ray

from ragauge.core.cache import Cache, NoCache
from ragauge.core.errors import ModelError
from ragauge.core.findings import Findings, Need
from ragauge.core.sample import Sample
from ragauge.core.settings import load_settings
from ragauge.judges.local.judge import LocalJudge
from ragauge.runs.cluster import cores, explaining_errors, remote

MOST_ROWS = 512  # each row under way waits in a thread

Environment = tuple[tuple[str, str], ...]


class ClusterJudge(LocalJudge):
    def __init__(self, cache: Cache) -> None:
        super().__init__(cache)
        self.concurrency = min(2 * cores(), MOST_ROWS)
        self._task = remote(_examine)
        # A worker reads no config file. Where its models lie is its own affair, if it says.
        options = {name: load_settings().option(name) for name in ("nli_model", "models_dir")}
        self._environment = tuple((f"RAGAUGE_{k.upper()}", v) for k, v in options.items() if v)

    def _examine(self, sample: Sample, needs: Need) -> Findings:
        with explaining_errors():
            task = self._task.remote(self._environment, self.info.version, sample, needs)
            found: Findings = ray.get(task)
        return found


def _examine(environment: Environment, version: str, sample: Sample, needs: Need) -> Findings:
    judge = _workers_judge(environment)
    if judge.info.version != version:
        raise ModelError(
            f"The local judge on the Ray node {ray.util.get_node_ip_address()} is not the one on "
            "this machine. Install the same ragauge, with the same models, on every node."
        )
    return judge._examine(sample, needs)


@lru_cache(maxsize=1)
def _workers_judge(environment: Environment) -> LocalJudge:
    for name, value in environment:
        os.environ.setdefault(name, value)
    return LocalJudge(NoCache())
