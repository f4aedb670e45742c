"""Keep a store of this release: `python tests/store/keep_release.py`, once, when releasing."""

import json
import lzma
import os
import tempfile
from pathlib import Path

import ragauge
from ragauge.store.alerts import AlertRecords
from ragauge.store.database import Store
from ragauge.store.labels import LabelRecords
from ragauge.store.runs import RunRecords
from ragauge.store.snapshots import add_snapshot
from ragauge.web import demo

RELEASED = Path(__file__).resolve().with_name("released")


def main():
    demo.RELEASES = [release._replace(rounds=1) for release in demo.RELEASES]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with Store() as store:
            demo.fill(store, lambda *_: lambda *_: None)
            LabelRecords(store, RunRecords(store).find("v1").key).add("grounded", 0, 1, "reviewer")
            AlertRecords(store).pin("faithfulness_7d", demo.PROJECT, 0.9)
            add_snapshot(store, "https://example.com/feed.xml", b"<rss/>")
        means = {name: each.mean for name, each in ragauge.load_run("v1").summary.items()}
        kept = RELEASED / ragauge.__version__
        kept.mkdir(parents=True)
        (kept / "means.json").write_text(json.dumps(means, indent=1) + "\n")
        (kept / "ragauge.db.xz").write_bytes(
            lzma.compress(Path(".ragauge/ragauge.db").read_bytes())
        )


if __name__ == "__main__":
    main()
