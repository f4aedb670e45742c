"""Kill the server at random moments under load, and count the acknowledged spans that are gone.

python benchmarks/server/kills.py [--kills 20] [--store postgresql://…]
"""

import argparse
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import sqlalchemy as sa
from workload import PROTOBUF, batch, ragauge_server

from ragauge.monitor.measures import summarize_traffic
from ragauge.store.database import Store
from ragauge.store.trace_tables import spans as spans_table
from ragauge.tracing.otlp_writing import encode_request

SENDERS = 4


def send_until_it_dies(url: str) -> set[tuple[str, str]]:
    acknowledged = set()
    with httpx2.Client(base_url=url, timeout=60) as client, suppress(httpx2.TransportError):
        while spans := batch(random.randint(1, 50)):
            reply = client.post("/v1/traces", content=encode_request(spans), headers=PROTOBUF)
            if reply.status_code == 200:
                acknowledged |= {(span.trace_id, span.span_id) for span in spans}
    return acknowledged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--store")
    given = parser.parse_args()
    acknowledged = set()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(SENDERS) as senders:
        for _ in range(given.kills):
            with ragauge_server(given.store or folder) as server:
                sent = senders.map(send_until_it_dies, [server.url] * SENDERS)
                time.sleep(random.uniform(1, 3))
            acknowledged.update(*sent)
        with Store(given.store or folder) as store, store.read() as connection:
            keys = sa.select(spans_table.c.trace_id, spans_table.c.span_id)
            kept = set(map(tuple, connection.execute(keys)))
            counted = summarize_traffic(store)["spans"]
    lost = len(acknowledged - kept)
    print(
        f"{given.kills} kills: {len(acknowledged):,} spans acknowledged, {lost:,} of them lost. "
        f"The store holds {len(kept):,}, and its measures count {counted:,}."
    )
    sys.exit(lost > 0 or counted != len(kept) or not acknowledged)


if __name__ == "__main__":
    main()
