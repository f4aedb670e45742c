import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ragauge.store.database import Store

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
PUBLIC_DATA = os.environ.get("RAGAUGE_DATA")
pytest_plugins = ["tests.postgres"]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test has its own working directory, and so its own store and config."""
    for name in [name for name in os.environ if name.startswith("RAGAUGE_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store():
    with Store() as opened:
        yield opened


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.integration)])
def any_store(request, monkeypatch):
    """The same test on each database."""
    if request.param == "postgres":
        monkeypatch.setenv("RAGAUGE_STORE", request.getfixturevalue("postgres_url"))
    with Store() as opened:
        yield opened


@pytest.fixture(scope="session")
def public_data():
    assert PUBLIC_DATA, "set RAGAUGE_DATA to the folder of public data sets"
    return Path(PUBLIC_DATA)


@pytest.fixture
def cli():
    """Run the real command in a new process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "ragauge", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    return run


@pytest.fixture
def write_jsonl(tmp_path):
    def write(rows, name="rows.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skipped test proves nothing, so it fails. Markers leave out what cannot run."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
