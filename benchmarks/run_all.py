"""Every benchmark in turn, each into a file of its own in RESULTS.

    python benchmarks/run_all.py DATA RESULTS [NAME…] [--peers FOLDER]

FOLDER holds virtual environments named ragas, deepeval and phoenix. Without it, ragauge is timed
alone in those comparisons. Run it on an idle machine: it takes about an hour and a half on two
cores.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WRITER = "hf:google/flan-t5-base"


def commands(data, results, peers):
    """Each benchmark's arguments to Python, in the order of docs/performance.md."""

    def script(name, *arguments):
        return [ROOT / "benchmarks" / f"{name}.py", *arguments]

    rivals = [f"{name}={peers / name}/bin/python" for name in ("ragas", "deepeval") if peers]
    return {
        "everyday": script("everyday"),
        "judge_speed": script("judge_speed", data),
        "rank_speed": script("rank_speed"),
        "llm_peers": ["-m", "benchmarks.llm_peers.run", "ragauge", *rivals],
        "eval_scale": script("eval_scale"),
        "compare_speed": script("compare_speed"),
        "graph_scaling": script("graph_scaling", data),
        "intake": script("server/intake", *(["--phoenix", peers / "phoenix"] if peers else [])),
        "kills": script("server/kills"),
        "overhead": script("server/overhead"),
        "pages": script("server/pages", "pages"),
        "judge_accuracy": script("judge_accuracy", data, results / "judged"),
        "judge_languages": script("judge_languages", data, results / "judged"),
        "corrected_mean": script("corrected_mean", results / "judged/ragtruth.jsonl"),
        "simulations": script("simulations"),
        "alert_simulation": script("alert_simulation"),
        "verifier": script("verifier_accuracy", data, "--model", WRITER),
        **{
            f"lab_{name}": script("lab_tables", data, name, "--model", WRITER, "--retrieval-only")
            for name in ("filings", "hotpotqa")
        },
        "lab_cranfield": script("lab_tables", data, "cranfield"),
    }


def run(name, arguments, results):
    command = [sys.executable, *map(str, arguments)]
    if "--phoenix" in command:  # it listens on every interface, so it gets a network of its own
        command = ["unshare", "-rn", "sh", "-c", f"ip link set lo up; {shlex.join(command)}"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": "1"}
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, (results / f"{name}.txt").open("w") as out:
        status = subprocess.call(command, cwd=folder, env=environment, stdout=out, stderr=out)
    print(
        f"{name}: {'failed' if status else 'done'} in {time.monotonic() - start:.0f} s", flush=True
    )
    return status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "results", "--peers"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()
    options.results.mkdir(parents=True, exist_ok=True)
    known = commands(options.data, options.results, options.peers)
    if unknown := set(options.names) - known.keys():
        parser.error(f"{', '.join(unknown)}: the benchmarks are {', '.join(known)}")
    statuses = [run(name, known[name], options.results) for name in options.names or known]
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
