"""The record of what a run was made from."""

import secrets
import subprocess
from datetime import UTC, datetime
from pathlib import PurePath

from ragauge import __version__
from ragauge.core.results import DatasetInfo, RunInfo
from ragauge.runs.options import Options


def new_run_info(dataset: DatasetInfo, target: str | None, options: Options) -> RunInfo:
    """The judge and the metrics are filled in once they are chosen."""
    return RunInfo(
        id=f"r{secrets.token_hex(4)}",
        name=options.name or PurePath(dataset.name).stem,
        created=datetime.now(UTC),
        ragauge=__version__,
        dataset=dataset,
        judge=None,
        metrics={},
        target=target,
        git_commit=_git_commit(),
        params={key: str(value) for key, value in options.params.items()},
    )


def _git_commit() -> str | None:
    """The working directory's commit, marked `-dirty` where tracked files have changed."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        found = subprocess.run(command, capture_output=True, text=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return found.stdout.strip()
