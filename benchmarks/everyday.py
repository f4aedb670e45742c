"""The waits that users meet every day, and how they grow with the job. Models must be downloaded.

python benchmarks/everyday.py
"""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from rank_speed import measure

import ragauge
from ragauge.example import copy_example

COMMAND = [sys.executable, "-m", "ragauge"]
GOODS = "rope chain paint canvas timber diesel bait ice varnish tar netting wire".split()


def show(title, command, repeats=1):
    wall, cpu, memory, _ = min(measure(command) for _ in range(repeats))
    print(f"{title:<44}{wall:7.2f} s wall {cpu:7.2f} s CPU {memory:5.0f} MB", flush=True)


def prose(sentences, chance):
    return " ".join(
        f"Depot {chance.randrange(9999)} sells {chance.choice(GOODS)} for ${chance.randrange(99)}."
        for _ in range(sentences)
    )


def inline(title, claims=3, chunks=5, sentences=8):
    chance, times = random.Random(title), []
    for _ in range(3):
        contexts = [prose(sentences, chance) for _ in range(chunks)]
        answer = prose(claims, chance)
        start = time.perf_counter()
        ragauge.score(answer=answer, contexts=contexts, metrics="faithfulness")
        times.append(time.perf_counter() - start)
    print(f"score(), {title:<35}{statistics.median(times):7.2f} s wall", flush=True)


def main():
    show("import ragauge", [sys.executable, "-c", "import ragauge"], 5)
    show("ragauge --help", [*COMMAND, "--help"], 5)
    copy_example(Path("example"))
    for title in ("the example, cold cache", "the example again"):
        show(title, [*COMMAND, "eval", "example/answers.jsonl", "--out", "report.html"])

    lines = Path("example/answers.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    for count in (1_000, 10_000):
        copies = (json.dumps(rows[n % len(rows)] | {"id": n}) for n in range(count))
        Path("many.jsonl").write_text("\n".join(copies))
        show(f"{count:,} cached rows, default metrics", [*COMMAND, "eval", "many.jsonl"])
        for suffix in ("jsonl", "xlsx", "html"):
            show(f"  show --out {suffix}", [*COMMAND, "show", "many", "--out", f"out.{suffix}"])

    times = []
    for row in rows:
        start = time.perf_counter()
        ragauge.score(row, metrics="faithfulness")
        times.append(time.perf_counter() - start)
    print(f"score(), {'a row of the example':<35}{statistics.median(times):7.2f} s wall")
    inline("3 claims, 5 chunks of 8 sentences")
    inline("30 claims", claims=30)
    inline("50 chunks", chunks=50)
    inline("chunks of 80 sentences", sentences=80)
    inline("chunks of 800 sentences", sentences=800)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["RAGAUGE_STORE"] = "store"
        main()
