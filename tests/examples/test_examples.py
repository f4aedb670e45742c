import csv
import subprocess
import sys
from pathlib import Path

import pytest

import ragauge
from ragauge.store.traces import TraceRecords
from tests.documents.made import rss, serving

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(script, *arguments):
    command = [sys.executable, EXAMPLES / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_the_nightly_job_passes_outlives_an_outage_and_fails_a_bad_night():
    good = rss(Lock_closed="The lock is closed for repairs.", Fuel_price="Fuel has a new price.")
    bad = rss(Lock_closed="Nothing today.", Fuel_price="See our site.")
    with serving((200, good), (404, b""), (200, bad)) as url:
        first, outage = run("nightly_feed.py", url), run("nightly_feed.py", url, "--out", "b.csv")
        assert (first.returncode, outage.returncode) == (0, 0), first.stderr
        assert "Using the snapshot" in outage.stderr
        assert run("nightly_feed.py", url).returncode == 1
    rows = csv.DictReader(Path("b.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [float(row["headline_keywords"]) for row in rows] == [1, 1]


@pytest.mark.integration
def test_the_agent_routes_answers_and_is_traced(store):
    done = run("agentic_filings/agent.py")
    assert done.returncode == 0, done.stdout + done.stderr
    finished = ragauge.load_run("agentic-filings")
    assert {row.sample.tools[-1] for row in finished} == {"retrieve", "summarise", "search"}
    assert finished.summary["correct"].mean >= 0.5
    spans = TraceRecords(store).spans(finished.rows[0].target_call.trace_id)
    assert {"search_filings", "answer"} <= {span.name for span in spans}
