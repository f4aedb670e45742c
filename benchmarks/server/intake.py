"""`ragauge serve` beside Phoenix: time to start, idle memory, and spans on disk a second.

    unshare -rn sh -c 'ip link set lo up; python benchmarks/server/intake.py --phoenix VENV'

VENV has arize-phoenix. Its gRPC port listens on every interface, hence the network namespace.
Each server has its defaults, SQLite and an empty store, so ragauge's online scoring is on. The
clock stops when the database file, read from outside, holds every span.
"""

import argparse
import re
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx2
from workload import PROTOBUF, SPANS_A_TRACE, Running, batch, ragauge_server, running

from ragauge.tracing.otlp_writing import encode_request

SPANS_A_REQUEST = 512  # the OpenTelemetry SDK's default
SENDERS = 4


def phoenix_server(folder: Path, venv: Path):
    environment = {
        "PHOENIX_WORKING_DIR": str(folder),
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": "{port}",
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    }
    return running([str(venv / "bin" / "phoenix"), "serve"], environment)


def stored(folder: Path) -> int:
    (path,) = folder.glob("*.db")
    with closing(sqlite3.connect(path, timeout=60)) as database:
        return database.execute("SELECT count(*) FROM spans").fetchone()[0]


def measure(name: str, server: Running, folder: Path, requests: int) -> float:
    bodies = [encode_request(batch(SPANS_A_REQUEST // SPANS_A_TRACE)) for _ in range(requests)]
    time.sleep(3)
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    idle = int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024

    def send(body: bytes) -> None:
        while (reply := client.post("/v1/traces", content=body)).status_code in (429, 503):
            time.sleep(0.5)
        reply.raise_for_status()

    total = requests * SPANS_A_REQUEST
    with httpx2.Client(base_url=server.url, headers=PROTOBUF, timeout=300) as client:
        began = time.perf_counter()
        with ThreadPoolExecutor(SENDERS) as senders:
            list(senders.map(send, bodies))
    while stored(folder) < total:
        time.sleep(0.25)
    rate = total / (time.perf_counter() - began)
    print(f"| {name} | {server.start_seconds:.1f} s | {idle:.0f} MB | {total:,} | {rate:,.0f} |")
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--phoenix", type=Path, metavar="VENV")
    parser.add_argument("--requests", type=int, default=200, help="Phoenix gets a tenth as many.")
    given = parser.parse_args()
    print("| Server | Start | Idle memory | Spans sent | Stored a second |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder, ragauge_server(folder) as server:
        ours = measure("ragauge", server, Path(folder), given.requests)
    if given.phoenix:
        with (
            tempfile.TemporaryDirectory() as folder,
            phoenix_server(Path(folder), given.phoenix) as server,
        ):
            theirs = measure("Phoenix", server, Path(folder), given.requests // 10)
        print(f"\nragauge stores {ours / theirs:.1f} times as many spans a second.")


if __name__ == "__main__":
    main()
