import itertools
import json

import pytest

from ragauge.core.errors import InputError
from ragauge.core.findings import Claim, Findings, Support
from ragauge.core.loops import run_sync
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.runs.calibration.examination import Questions, examine
from ragauge.runs.calibration.planting import Planter
from ragauge.runs.calibration.self_test import self_test
from ragauge.text.sentences import Span
from tests.decisions.made import made, stored
from tests.judged import StatedJudge
from tests.llm.stand_in import StandIn, plainest

FERRY = "The ferry to Gotland is free for 12 days."
BAKERY = "Our bakery in Lisbon can deliver 40 loaves."
ROWS = [
    Sample(answer=answer, contexts=[f"{answer} Opening hours vary with the season."])
    for answer in (FERRY, BAKERY)
]


class RuleJudge(StatedJudge):
    async def find(self, sample, inquiry):
        verdict = "supported" if self.findings(sample.answer) else "unsupported"
        return Findings(Support((Claim(sample.answer, 0, len(sample.answer), verdict),)))


def faults(answer, rows=ROWS):
    return Planter(rows).faults(
        Sample(answer=answer, contexts=[answer]), [Span("", 0, len(answer))]
    )


def test_each_kind_of_fault():
    assert faults(FERRY) == {
        "changed number": "The ferry to Gotland is free for 27 days.",
        "negation": "The ferry to Gotland is not free for 12 days.",
        "swapped name": "The ferry to Lisbon is free for 12 days.",
        "foreign sentence": f"{FERRY} {BAKERY}",
    }


@pytest.mark.parametrize(
    ("answer", "negated"),
    [
        ("Refunds aren't given.", "Refunds are given."),
        ("You cannot leave.", "You can leave."),
        ("It includes support.", "It does not include support."),
        ("Die Fähre ist kostenlos.", "Die Fähre ist nicht kostenlos."),
        ("There is no fee.", None),
        ("It won't rain.", None),
    ],
)
def test_negations(answer, negated):
    assert faults(answer, []).get("negation") == negated


def test_it_tells_what_a_judge_misses():
    judge = RuleJudge(lambda answer: "12" in answer or "40" in answer)
    found = run_sync(self_test(ROWS, judge))
    caught = {kind: trial.right for kind, trial in found.planted.items()}
    assert caught == {"changed number": 2, "foreign sentence": 0, "negation": 0, "swapped name": 0}
    assert [trial.right for trial in found.padded.values()] == [2, 2]
    assert not found.swayed_by_length


def test_it_tells_when_length_sways_a_judge():
    judge = RuleJudge(lambda answer: answer in (FERRY, BAKERY) or len(answer) > 100)
    found = run_sync(self_test(ROWS * 4, judge))
    assert (found.hidden_by_padding, found.swayed_by_length) == (8, True)


def test_the_local_judge_catches_planted_faults(cli, write_jsonl):
    cli("eval", write_jsonl([row.to_record() for row in ROWS]), "-m", "grounded", "--name", "own")
    done = cli("calibrate", "own", "--self-test", "--json")
    assert done.returncode == 0, done.stderr
    planted = json.loads(done.stdout)["self_test"]["planted"]
    assert [trial["right"] for trial in planted.values()] == [2, 2, 2, 2]


def test_a_runs_record_alone_sends_nothing_to_an_llm(store):
    run = made({"grounded": [1]}, judge=JudgeInfo("openai:any", "1"))
    with pytest.raises(InputError, match="--judge"):
        run_sync(examine(run, Questions(self_test=True), store))


def test_repeats_ask_afresh_and_measure_the_noise(cli, store):
    turns = itertools.count()

    def waver(call):
        reply = json.dumps(plainest(call))
        return reply.replace('"yes"', '"no"') if next(turns) == 0 else reply

    stored(made({"self_contained": [1]}, rows={"answer": [FERRY]}), store)
    with StandIn(waver) as server:
        judge = "--judge", "openai:any", "--base-url", server.url
        done = cli("calibrate", "run", "--repeat", 4, "--json", *judge)
    assert done.returncode == 0, done.stderr
    noise = json.loads(done.stdout)["repeat"]["metrics"]["self_contained"]
    assert (noise["means"], noise["changed"], noise["row_deviation"]) == ([0, 1, 1, 1], 1, 0.5)
