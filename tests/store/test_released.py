"""The store of every release opens whole. `keep_release.py` made them."""

import json
import lzma
from pathlib import Path

import httpx2
import pytest

import ragauge
from ragauge.datasets.versions import Datasets
from ragauge.monitor.options import ServeOptions
from ragauge.store.alerts import AlertRecords
from ragauge.store.database import Store
from ragauge.store.labels import LabelRecords
from ragauge.store.runs import RunRecords
from ragauge.store.snapshots import last_snapshot
from ragauge.web.server import serving

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    Path(".ragauge").mkdir()
    packed = (request.param / "ragauge.db.xz").read_bytes()
    Path(".ragauge/ragauge.db").write_bytes(lzma.decompress(packed))
    return request.param


def test_its_runs_keep_their_rows_scores_and_evidence(release):
    run, means = ragauge.load_run("v1"), json.loads((release / "means.json").read_text())
    assert {name: each.mean for name, each in run.summary.items()} == means
    scores = [row.scores["faithfulness"] for row in run]
    values = [score.value for score in scores if score.status == "scored"]
    assert (len(scores), sum(values) / len(values)) == (40, pytest.approx(means["faithfulness"]))
    assert scores[0].claims[0].evidence


def test_it_keeps_its_dataset_labels_pins_and_snapshots(release):
    with Store() as store:
        assert len(Datasets(store).open("handbook@1")) == 40
        (label,) = LabelRecords(store, RunRecords(store).find("v1").key).all()
        assert label[:4] == ("grounded", 0, 1, "reviewer")
        assert list(AlertRecords(store).pins().values()) == [0.9]
        assert last_snapshot(store, "https://example.com/feed.xml").body == b"<rss/>"


def test_its_traces_keep_their_spans_and_scores(release):
    with Store() as store, serving(store, ServeOptions(port=0, share=0)) as server:

        def get(path):
            return httpx2.get(f"{server.url}/api/v1/{path}").raise_for_status().json()

        summary = get("summary?since=2020-01-01")
        assert (summary["traces"], summary["spans"]) == (80, 240)
        assert summary["scores"]["answer_relevance"]["scored"] == 80
        trace = get(f"traces/{get('traces?since=2020-01-01')['traces'][0]['trace_id']}")
        assert len(trace["spans"]) == 3
