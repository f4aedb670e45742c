import json
import re
from pathlib import Path

import pytest

import ragauge
from ragauge.documents import web
from ragauge.documents.loading import load_documents
from tests.documents.made import rss, serving

MONDAY = rss(Lock_closed="The lock is &lt;b&gt;shut&lt;/b&gt; for repairs.", No_text="")
TUESDAY = rss(Lock_open="The lock works again.")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(web, "RETRY_WAITS", (0, 0))


def titles(library):
    return [document.title for document in library.documents]


def test_titles_become_rows_with_no_model(cli):
    Path("news.rss").write_bytes(MONDAY)
    assert cli("generate", "news.rss", "--from-titles", "--out", "rows.jsonl").returncode == 0
    row = json.loads(Path("rows.jsonl").read_text())
    assert (row["question"], row["reference"]) == ("Lock closed", "The lock is shut for repairs.")
    passage = {"source": "https://news.example/Lock_closed", "text": row["reference"]}
    assert (row["reference_contexts"], row["review"]) == ([passage], "unreviewed")


def test_extending_from_a_feed_adds_only_new_titles():
    Path("monday.rss").write_bytes(MONDAY)
    Path("tuesday.rss").write_bytes(TUESDAY)
    first = ragauge.generate_testset("monday.rss", from_titles=True)
    both = ragauge.generate_testset("*.rss", from_titles=True, extend=first.rows)
    assert [row.question for row in both] == ["Lock closed", "Lock open"]


def test_a_passing_fault_is_retried(store):
    with serving((503, b""), (429, b""), (200, TUESDAY)) as url:
        library = load_documents(url, store)
    assert (titles(library), library.notes) == (["Lock open"], [])


@pytest.mark.parametrize(
    "outage", [(503, b""), (404, b""), (200, b"<html>Back soon</html>"), (200, MONDAY[:-30])]
)
def test_the_last_snapshot_serves_while_the_feed_is_down(any_store, outage):
    with serving((200, MONDAY), (200, TUESDAY), outage) as url:
        _, last, stale = (load_documents(url, any_store) for _ in range(3))
    assert stale.documents == last.documents and titles(stale) == ["Lock open"]
    assert re.search(r"is down: .* Using the snapshot of .* UTC, \d+ seconds? old", stale.notes[0])


def test_a_feed_that_was_never_up_is_an_error_that_shows_no_token(store):
    with serving((500, b"")) as url, pytest.raises(ragauge.InputError) as raised:
        load_documents(f"{url}?token=secret", store)
    assert "answered 500" in str(raised.value) and "secret" not in str(raised.value)


@pytest.mark.public_data
def test_every_real_feed_loads(public_data):
    libraries = [load_documents(path) for path in sorted((public_data / "feeds").iterdir())]
    assert len(libraries) == 5
    for library in libraries:
        assert not library.notes and len(library.documents) >= 4
        assert not any("</p>" in document.text for document in library.documents)
