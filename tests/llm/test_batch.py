import asyncio
import json
from pathlib import Path

import pytest

from ragauge.core.cache import MemoryCache
from ragauge.core.errors import InputError, RunStopped
from ragauge.models.chat import Answered, ReplyFailed
from tests.llm.asking import MODEL, ask_all, client_of, in_turn, numbered
from tests.llm.literal import literal
from tests.llm.stand_in import StandIn, batch_replies, completion, error

REQUESTS, REPLIES = Path("requests.jsonl"), Path("replies.jsonl")


@pytest.fixture
def server():
    with StandIn() as running:
        yield running
    assert not running.calls


def write_requests(client, count):
    ask_all(client, numbered(count))
    with pytest.raises(RunStopped, match="No verdict yet") as stopped:
        asyncio.run(client.finish())
    return str(stopped.value)


def test_a_run_through_batch_files(cli, write_jsonl):
    answers = ["Cats purr.", "Cats purr. Cats fly.", "Cats purr."]
    rows = write_jsonl([{"contexts": ["Cats purr."], "answer": answer} for answer in answers])
    command = ("eval", rows, "-m", "faithfulness", "--judge", MODEL, "--json")
    assert cli(*command, "--batch-out", REQUESTS).returncode == 3
    lines = [json.loads(line) for line in REQUESTS.read_text().splitlines()]
    assert [(line["method"], line["url"]) for line in lines] == [
        ("POST", "/v1/chat/completions")
    ] * 2
    done = cli(*command, "--batch-in", batch_replies(REQUESTS, REPLIES, literal))
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    usage = summary["usage"]
    assert summary["metrics"]["faithfulness"]["mean"] == pytest.approx(2.5 / 3)
    assert usage["cost"] == pytest.approx(
        (0.15 * usage["input_tokens"] + 0.6 * usage["output_tokens"]) / 2e6
    )


def test_bad_and_missing_replies_fail_and_can_be_sent_again(server):
    cache = MemoryCache()
    write_requests(client_of(server, batch_out=REQUESTS), 4)
    script = in_turn(
        {"winner": "A"},
        {"winner": "C"},
        lambda call: completion(call, {"winner": "A"}, "length"),
        error(401, "Expired"),
    )
    batch_replies(REQUESTS, REPLIES, script)
    good, *bad = ask_all(client_of(server, cache=cache, batch_in=REPLIES), numbered(5))
    assert isinstance(good, Answered)
    assert all(isinstance(each, ReplyFailed) for each in bad)
    assert "has no reply" in str(bad[-1])
    again = client_of(server, cache=cache, batch_in=REPLIES, batch_out=REQUESTS)
    assert "4 requests" in write_requests(again, 5)
    limits = [json.loads(line)["body"]["max_tokens"] for line in REQUESTS.read_text().splitlines()]
    assert sorted(limits) == [4096, 4096, 4096, 16384]  # the one that was cut off gets more room


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_replies_may_be_saved_on_windows(server, encoding):
    write_requests(client_of(server, batch_out=REQUESTS), 2)
    text = batch_replies(REQUESTS, REPLIES).read_text()
    REPLIES.write_text(f"\n{text}\n", encoding, newline="\r\n")
    outcomes = ask_all(client_of(server, batch_in=REPLIES), numbered(2))
    assert [each.value.winner for each in outcomes] == ["A", "A"]


def test_the_wrong_file_is_refused(server):
    write_requests(client_of(server, batch_out=REQUESTS), 1)
    REPLIES.write_text('\n{"custom_id": "a", "resp')
    for path, words in ((REQUESTS, "neither"), (REPLIES, "line 2"), (Path("none"), "cannot be")):
        with pytest.raises(InputError, match=words):
            client_of(server, batch_in=path)


def test_a_batch_keeps_to_the_budget(server):
    message = write_requests(client_of(server, batch_out=REQUESTS, budget=0.003), 5)
    assert "2 requests" in message
    assert "3 more" in message
