"""Time `ragauge compare` on two stored runs of 12 metrics, as a user runs it.

python benchmarks/compare_speed.py [--rows 1000 10000 100000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime

import numpy as np

from ragauge.core.results import DatasetInfo, MetricInfo, Outcome, Result, RunInfo
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.store.database import Store
from ragauge.store.runs import RunRecords

METRICS = {f"metric_{number}": MetricInfo("1") for number in range(12)}
SCORES = [Score.of(value, "1 of 4 claims is unsupported") for value in (0, 0.75, 1)]
BATCH = 1000


def store_run(store, name, rows, seed):
    rng, records = np.random.default_rng(seed), RunRecords(store)
    head = {"id": name, "name": name, "created": datetime.now(UTC), "ragauge": ""}
    info = RunInfo(**head, dataset=DatasetInfo("rows", ""), judge=None, metrics=METRICS)
    key = records.begin(info, name)
    for start in range(0, rows, BATCH):
        picks = rng.integers(len(SCORES), size=(min(BATCH, rows - start), len(METRICS))).tolist()
        results = [
            Result(sample(row), {name: SCORES[n] for name, n in zip(METRICS, own, strict=True)})
            for row, own in enumerate(picks, start)
        ]
        records.add_results(key, start, results)
    records.end(key, "finished", info, Outcome(rows=rows))


def sample(row):
    texts = {"question": f"Question {row}?", "answer": "word " * 40, "contexts": ["word " * 80] * 3}
    return Sample(id=f"q{row}", **texts, metadata={"persona": f"persona {row % 5}"})


def timed(folder, *arguments):
    command = [sys.executable, "-m", "ragauge", "compare", "old", "new", *arguments]
    started = time.perf_counter()
    environment = {**os.environ, "RAGAUGE_STORE": folder}
    _, status, used = os.wait4(
        subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL).pid, 0
    )
    assert status == 0
    cpu = used.ru_utime + used.ru_stime
    return f"{time.perf_counter() - started:.2f} s ({cpu:.2f} s CPU, {used.ru_maxrss // 1024} MB)"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000, 100_000])
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
            store_run(store, "old", rows, seed=1)
            store_run(store, "new", rows, seed=2)
            print(f"{rows:>7,} rows: {timed(folder)}; --by: {timed(folder, '--by', 'persona')}")
