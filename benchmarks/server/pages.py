"""How fast pages and the API answer, with a million spans and two 100,000-row runs in the store.

    python benchmarks/server/pages.py FOLDER [--spans 1000000] [--rows 100000]

FOLDER gets a store of about 3 GB, which a second call reuses. The spans cover 30 days. The runs
repeat the bundled example's rows, so the judge's findings come from its cache.
"""

import argparse
import json
import statistics
import time
from itertools import cycle, islice
from pathlib import Path

import httpx2
from workload import SPANS_A_TRACE, query, ragauge_server

import ragauge
from ragauge.example import FOLDER
from ragauge.monitor.measures import summarize_traffic
from ragauge.store.database import Store
from ragauge.store.rollups import DAY
from ragauge.store.runs import RunRecords
from ragauge.tracing.recording import record_spans

RUNS = {"before": "answers.jsonl", "after": "answers-v2.jsonl"}
TRACES_AT_ONCE = 500
REPEATS = 5
TRAFFIC_PATHS = (
    "/monitor?period=24h",
    "/monitor?period=30d",
    "/traces",
    "/traces?search=refund+deposit",
    "/traces?search=nowhere-to-be-found",
    "/traces?flag=error",
    "/traces?metric=faithfulness&below=0.2",
    "/traces/{trace}",
    "/api/v1/summary?by=model",
    "/api/v1/measures?step=day&by=model",
    "/api/v1/measures?step=hour",
    "/metrics",
)
RUN_PATHS = (
    "/runs",
    "/runs/after",
    "/runs/after/rows",
    "/runs/after/rows?sort=faithfulness&cause=any&page=20",
    "/runs/after/rows?search=refund+deposit",
    "/runs/after/rows/{rows}",
    "/runs/after/slices",
    "/review",
    "/review/answers/after",
    "/compare?run=before&run=after",
)


def add_traffic(store: Store, spans: int) -> None:
    traces, now = spans // SPANS_A_TRACE, time.time()
    for first in range(summarize_traffic(store)["traces"], traces, TRACES_AT_ONCE):
        moments = (now - 30 * DAY * (1 - n / traces) for n in range(first, first + TRACES_AT_ONCE))
        record_spans(store, [span for moment in moments for span in query(moment)])


def add_runs(store: Store, folder: Path, count: int) -> None:
    for name, file in RUNS.items():
        if not RunRecords(store).find(name):
            rows = [json.loads(line) for line in (FOLDER / file).read_text().splitlines()]
            ragauge.evaluate(rows, store=folder)
            many = [row | {"id": f"q{n}"} for n, row in enumerate(islice(cycle(rows), count))]
            ragauge.evaluate(many, name=name, store=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--spans", type=int, default=1_000_000)
    parser.add_argument("--rows", type=int, default=100_000)
    given = parser.parse_args()
    with Store(given.folder) as store:
        add_traffic(store, given.spans)
        if given.rows:
            add_runs(store, given.folder, given.rows)
    print("| Address | First | Then, median |\n|---|---|---|")
    with (
        ragauge_server(given.folder, "--share", "0") as server,
        httpx2.Client(base_url=server.url, cookies={"ragauge_reviewer": "A"}, timeout=60) as client,
    ):
        trace = client.get("/api/v1/traces").json()["traces"][0]["trace_id"]
        for path in TRAFFIC_PATHS + (RUN_PATHS if given.rows else ()):
            address = path.format(trace=trace, rows=given.rows)
            replies = (client.get(address).raise_for_status() for _ in range(1 + REPEATS))
            first, *later = (reply.elapsed.total_seconds() * 1000 for reply in replies)
            print(f"| `{path}` | {first:.0f} ms | {statistics.median(later):.0f} ms |")


if __name__ == "__main__":
    main()
