import json

import numpy as np
import pytest

from ragauge.core.errors import InputError
from ragauge.core.loops import run_sync
from ragauge.core.results import JudgeInfo, MetricInfo
from ragauge.core.score import Score
from ragauge.runs.calibration import load_calibration
from ragauge.runs.calibration.examination import Questions, examine
from ragauge.runs.gate import Gate
from tests.decisions.made import FAILED, JUDGE, made, stored

YES_OR_NO = {"grounded": MetricInfo("1", binary=True, judged=True)}


def judged(probabilities, labels, **more):
    """A judge that says yes from 0.5."""
    scores = [
        Score.of(p >= 0.5, probability=p) if isinstance(p, float) else p for p in probabilities
    ]
    rows = {"label": labels, "answer": [f"Answer {n}." for n in range(len(labels))], **more}
    return made({"grounded": scores}, rows=rows, infos=YES_OR_NO)


def lenient(labelled):
    """People say yes from 0.7, to 30% of 500 rows. The judge says yes to half."""
    chances = np.random.default_rng(3).permutation(np.arange(500) / 500).tolist()
    return judged(chances, [p >= 0.7 if labelled(n, p) else None for n, p in enumerate(chances)])


def examined(run, store, **asked):
    return run_sync(examine(run, Questions(labels={"grounded": "Label"}, **asked), store))


def test_agreement_worked_by_hand(store):
    labels = ["yes", "TRUE", 0, "1.0", "fail", False, "", 1]
    found = examined(judged([0.9, 0.8, 0.7, 0.4, 0.3, 0.2, 0.9, FAILED], labels), store)
    agreement = found.metrics["grounded"]
    table = agreement.confusion
    assert (table.true_positive, table.false_positive, table.false_negative) == (2, 1, 1)
    figures = agreement.balanced_accuracy, agreement.kappa, agreement.auroc
    assert figures == pytest.approx((2 / 3, 1 / 3, 8 / 9))
    assert {(row.id, row.people) for row in agreement.disagreements} == {
        ("q2", False),
        ("q3", True),
    }
    assert agreement.threshold is None and "no score for their row: 1" in agreement.notes[0]


@pytest.mark.parametrize(("label", "message"), [("maybe", "not a label"), (4, "0 to 1")])
def test_a_cell_that_is_no_label_is_named(store, label, message):
    with pytest.raises(InputError, match=f"row 2.*{message}"):
        examined(judged([0.9, 0.9], [1, label]), store)


def test_ratings_are_read_on_the_metrics_scale(store):
    infos = {"grounded": MetricInfo("1", 1, 5)}
    run = made({"grounded": [5, 5, 2, 1]}, rows={"label": ["5", "4", "2", "1"]}, infos=infos)
    agreement = examined(run, store).metrics["grounded"]
    assert (agreement.kappa, agreement.corrected.mean, agreement.threshold) == (1, 3, None)


def test_a_random_sample_corrects_a_lenient_judge(store):
    agreement = examined(lenient(lambda n, p: n < 100), store, random=True).metrics["grounded"]
    corrected, alone = agreement.corrected, agreement.labels_alone
    assert corrected.low < 0.3 < corrected.high < agreement.judge_mean == 0.5
    assert corrected.high - corrected.low < 0.75 * (alone.high - alone.low)
    assert agreement.threshold == pytest.approx(0.7, abs=0.02)
    assert agreement.cross_validated_balanced_accuracy > 0.95 > agreement.balanced_accuracy


def test_labels_that_were_not_drawn_at_random_correct_nothing(store):
    assert examined(lenient(lambda n, p: n < 100), store).metrics["grounded"].corrected is None
    doubtful = lenient(lambda n, p: 0.6 < p < 0.8)
    assert examined(doubtful, store, random=True).metrics["grounded"].corrected is None
    with pytest.raises(InputError, match="--random"):
        examined(doubtful, store, require=["grounded>=0.1"])


def test_the_saved_file_moves_the_threshold_and_the_gate(cli, store):
    run = stored(lenient(lambda n, p: n < 100), store)
    labels = "--label", "grounded=label", "--random"
    done = cli("calibrate", "run", *labels, "--out", "c.json", "--require", "grounded>=0.45")
    assert done.returncode == 1, done.stderr
    assert "Balanced accuracy" in done.stdout and "corrected by labels" in done.stdout

    calibration = load_calibration("c.json")
    assert calibration.apply("grounded", Score.of(1, probability=0.6)).value == 0
    assert calibration.apply("grounded", Score.of(1, probability=0.8)).value == 1
    assert calibration.apply("grounded", FAILED) == FAILED
    assert calibration.describe("grounded", YES_OR_NO["grounded"]).version != "1"

    gate = Gate.parse("grounded>=0.45", calibration="c.json")
    assert gate.decide(run).verdict == "fail"
    (check,) = gate.decide(judged([0.9], [1])).checks
    assert check.verdict == "pass" and "not corrected" in check.detail
    gate.validate(YES_OR_NO, JUDGE, has_target=False)
    with pytest.raises(InputError, match="made for the judge local"):
        gate.validate(YES_OR_NO, JudgeInfo("openai:x", "1"), has_target=False)


def test_a_threshold_reaches_a_later_eval(cli, write_jsonl):
    answers = ["a b c d", "a b c x", "a b x y", "a x y z"] * 5
    rows = [
        {"question": f"Q{n}", "answer": answer, "reference": "a b c d", "ok": answer.count("c")}
        for n, answer in enumerate(answers)
    ]
    scoring = "eval", write_jsonl(rows), "-m", "token_f1", "--json"
    cli(*scoring, "--name", "first")
    assert cli("calibrate", "first", "--label", "token_f1=ok", "--out", "c.json").returncode == 0
    done = cli(*scoring, "--calibration", "c.json")
    assert json.loads(done.stdout)["metrics"]["token_f1"]["mean"] == 0.5


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 2}', b"\xff\xfe", b"[" * 10**5])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "c.json").write_bytes(content)
    with pytest.raises(InputError, match="not a calibration file"):
        load_calibration("c.json")
