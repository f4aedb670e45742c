"""`ragauge rank` beside pytrec_eval, from the same TREC files.

    python benchmarks/rank_speed.py [--queries 100000] [--results 100] [--shape plain]

Each tool runs as a new process, so starting up counts. The means must agree.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MEASURES = {
    "precision@10": "P_10",
    "recall@100": "recall_100",
    "ndcg@10": "ndcg_cut_10",
    "mrr": "recip_rank",
    "map": "map",
}
SHAPES = {
    "plain": "short ids, results in rank order",
    "awkward": "44-byte ids, tied scores, results out of order",
}
PEER = """
import json, sys, pytrec_eval
with open(sys.argv[1]) as qrels, open(sys.argv[2]) as run:
    judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), sys.argv[3:])
    rows = judge.evaluate(pytrec_eval.parse_run(run)).values()
print(json.dumps({name: sum(row[name] for row in rows) / len(rows) for name in sys.argv[3:]}))
"""


def write_files(qrels: Path, run: Path, queries: int, results: int, shape: str) -> None:
    chance = random.Random(0)
    prefix, digits = ("D", 4) if shape == "plain" else ("msmarco_v2.1_doc_50_2286987788#13_308", 1)
    with qrels.open("w") as judged, run.open("w") as ranked:
        for query in range(queries):
            documents = chance.sample(range(1_000_000, 9_999_999), results + 20)
            for document in chance.sample(documents, 10):
                judged.write(f"q{query} 0 {prefix}{document} {chance.randrange(4)}\n")
            scores = [30 * chance.random() for _ in range(results)]
            if shape == "plain":
                scores.sort(reverse=True)
            ranked.writelines(
                f"q{query} Q0 {prefix}{documents[rank]} {rank + 1} {score:.{digits}f} run\n"
                for rank, score in enumerate(scores)
            )


def measure(command: list[str]) -> tuple[float, float, float, str]:
    """Wall seconds, CPU seconds, peak megabytes, and the output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:4]} failed")
    wall = time.perf_counter() - start
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=100_000)
    parser.add_argument("--results", type=int, default=100)
    parser.add_argument("--shape", choices=SHAPES, default="plain")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        qrels, run = Path(folder, "qrels"), Path(folder, "run")
        write_files(qrels, run, options.queries, options.results, options.shape)
        ours = [sys.executable, "-m", "ragauge", "rank", qrels, run, "--json"]
        commands = {
            "ragauge": ours + [f"--metric={name}" for name in MEASURES],
            "pytrec_eval": [sys.executable, "-c", PEER, qrels, run, *MEASURES.values()],
        }
        timings = {tool: [] for tool in commands}
        for _ in range(options.repeats):
            for tool, command in commands.items():
                timings[tool].append(measure(command))

    our_means, their_means = (json.loads(runs[0][3]) for runs in timings.values())
    for name, theirs in MEASURES.items():
        if abs(our_means["metrics"][name]["mean"] - their_means[theirs]) > 1e-9:
            sys.exit(f"the tools disagree on {name}")
    print(f"{options.queries:,} queries × {options.results} results; {SHAPES[options.shape]}")
    for tool, runs in timings.items():
        wall, cpu, memory = (statistics.median(run[n] for run in runs) for n in range(3))
        print(f"{tool:<12} {wall:6.2f} s wall {cpu:6.2f} s CPU {memory:6.0f} MB")


if __name__ == "__main__":
    main()
