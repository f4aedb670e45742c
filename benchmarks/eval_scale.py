"""Time and peak memory of `ragauge eval` with rank and rule metrics, as the file grows.

python benchmarks/eval_scale.py [--rows 10000 1000000] [--formats jsonl parquet] [-- FLAGS]
"""

import argparse
import contextlib
import sys
import tempfile

from rank_speed import measure
from reading_scale import WRITE

CONFIG = """
metrics = ["hit_rate@5", "precision@3", "recall@5", "mrr", "ndcg@5", "keyword_density", "regex"]
[metric.keyword_density]
keywords = ["plan", "month"]
[metric.regex]
required = ['\\$\\d+']
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", default=["jsonl", "parquet"])
    parser.add_argument("flags", nargs="*", help="more flags for `ragauge eval`")
    options = parser.parse_args()
    for suffix in options.formats:
        for rows in options.rows:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                with open("ragauge.toml", "w") as config:
                    config.write(CONFIG)
                measure([sys.executable, "-c", WRITE, path := f"rows.{suffix}", str(rows)])
                command = [sys.executable, "-m", "ragauge", "eval", path, *options.flags]
                wall, cpu, memory, _ = measure(command)
            print(
                f"{suffix:<7} {rows:>9,} rows {wall:6.1f} s wall {cpu:6.1f} s CPU {memory:5.0f} MB"
            )
            sys.stdout.flush()


if __name__ == "__main__":
    main()
