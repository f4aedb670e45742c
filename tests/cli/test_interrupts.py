import json
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

ROWS = [
    {"contexts": [f"Berth {n} is {n + 5} metres long."], "answer": f"Berth {n} has a crane."}
    for n in range(80)
]
# Counts what the encoder reads.
COUNTING = """
import atexit, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
from ragauge.cli.main import main
from ragauge.models.runtime.encoder import Encoder
run, calls = Encoder.run, []
Encoder.run = lambda *args, **options: calls.append(1) or run(*args, **options)
atexit.register(lambda: print(len(calls), file=sys.stderr))
main()
"""


def verdicts_kept():
    if Path(".ragauge/ragauge.db").exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(".ragauge/ragauge.db")) as store:
            return store.execute("SELECT count(*) FROM cache").fetchone()[0]
    return 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_output_and_is_picked_up(write_jsonl, stop):
    flags = ["-m", "grounded", "--json", "--out", "out.jsonl"]
    command = [sys.executable, "-c", COUNTING, "eval", write_jsonl(ROWS), *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        while verdicts_kept() < 15:
            assert first.poll() is None
            time.sleep(0.01)
        first.send_signal(stop)
        assert "Traceback" not in first.stderr.read()
    assert first.returncode == (3 if stop == signal.SIGINT else -stop)
    assert not list(Path().glob("*out*"))

    second = subprocess.run(command, capture_output=True, text=True)
    assert json.loads(second.stdout)["metrics"]["grounded"]["scored"] == len(ROWS)
    assert int(second.stderr.split()[-1]) <= len(ROWS) - 3
