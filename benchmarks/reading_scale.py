"""Time and memory to check and then stream a file, as it grows.

python benchmarks/reading_scale.py [--rows 10000 1000000] [--formats jsonl parquet]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from rank_speed import measure

WRITE = """
import sys
from ragauge.datasets.writing import write_samples
from ragauge import Sample
write_samples(sys.argv[1], (
    Sample(
        id=f"q{n}",
        question=f"What does plan {n} cost?",
        answer=f"Plan {n} costs ${n % 97} a month.",
        retrieved_ids=[f"d{n + rank}" for rank in range(10)],
        relevant_ids=[f"d{n + n % 15}", f"d{n + 3}"],
        metadata={"topic": f"t{n % 7}"},
    )
    for n in range(int(sys.argv[2]))
))
"""
READ = """
import sys
from ragauge.datasets.reading import open_data
assert sum(1 for _ in open_data(sys.argv[1])) == int(sys.argv[2])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", default=["jsonl", "parquet"])
    options = parser.parse_args()
    for suffix in options.formats:
        for rows in options.rows:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"rows.{suffix}")
                for action, script in (("write", WRITE), ("read", READ)):
                    wall, cpu, memory, _ = measure([sys.executable, "-c", script, path, str(rows)])
                    print(
                        f"{action:<5} {suffix:<7} {rows:>9,} rows "
                        f"{wall:6.2f} s wall {cpu:6.2f} s CPU {memory:5.0f} MB",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
