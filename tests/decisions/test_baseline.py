import pytest

from ragauge.core.errors import InputError
from ragauge.core.results import JudgeInfo, MetricInfo
from ragauge.core.score import DECLINED
from ragauge.runs.gate import Gate
from tests.decisions.made import FAILED, SKIPPED, made, stored


def decide(before, after, max_drop=None, **more):
    baseline = made({"grounded": before}, "main")
    return Gate.parse(baseline=baseline, max_drop=max_drop).decide(
        made({"grounded": after}, **more)
    )


def falling(lost, rows=100, instead=0):
    return [instead] * lost + [1] * (rows - lost)


def test_six_lost_rows_are_a_real_drop_and_five_are_not():
    assert decide(falling(0), falling(5)).verdict == "pass"
    gate = decide(falling(0), falling(6))
    assert gate.verdict == "fail"
    assert gate.checks[1].figures["p_value"] == pytest.approx(1 / 64)


def test_a_pass_states_the_smallest_drop_that_it_could_have_seen():
    assert decide(falling(0), falling(0)).checks[1].detail.endswith("could have seen is 0.078")


def test_the_test_is_corrected_for_the_number_of_metrics():
    steady = {f"m{number}": falling(0) for number in range(11)}
    gate = Gate.parse(baseline=made({"grounded": falling(0), **steady}))
    assert gate.decide(made({"grounded": falling(8), **steady})).verdict == "pass"
    assert gate.decide(made({"grounded": falling(9), **steady})).verdict == "fail"


def test_a_rise_fails_where_lower_is_better():
    infos = {"noise": MetricInfo("1", higher_is_better=False)}
    low, high = (made({"noise": [value] * 20}, infos=infos) for value in (0.1, 0.3))
    assert Gate.parse(baseline=low).decide(high).verdict == "fail"
    assert Gate.parse(baseline=high).decide(low).verdict == "pass"


def test_rows_pair_by_id_whatever_their_order(store):
    values = [0, 1] * 20
    baseline = stored(made({"grounded": values}, "main"), store)
    ids = {"id": [f"q{number}" for number in range(44, 4, -1)]}
    gate = Gate.parse(baseline=baseline).decide(made({"grounded": values}, rows=ids))
    assert gate.checks[0].figures == {"pairs": 35, "only_in_baseline": 5, "only_in_run": 5}
    assert "(0 worse, 0 better)" in gate.checks[1].detail


def test_one_bad_group_is_one_piece_of_evidence():
    groups = {"group": [str(row // 10) for row in range(100)]}
    assert decide(falling(0), falling(10), rows=groups).verdict == "pass"


def test_declining_more_does_not_slip_through():
    gate = decide(falling(15), falling(15, instead=DECLINED))
    assert [(check.name, check.verdict) for check in gate.checks[1:]] == [
        ("grounded against the baseline", "pass"),
        ("answering against the baseline", "fail"),
    ]


def test_declining_as_much_as_ever_is_still_too_much():
    declining = falling(30, instead=DECLINED)
    assert decide(declining, declining).verdict == "undecided"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (falling(0), falling(2, instead=FAILED), "pass"),
        (falling(0), falling(6, instead=FAILED), "undecided"),
        (falling(6, instead=FAILED), falling(6), "undecided"),
        (falling(0), [FAILED, *falling(20, 99)], "fail"),
        (falling(0, 9), falling(0, 9), "undecided"),
        (falling(0), falling(95, instead=SKIPPED), "undecided"),
        ([SKIPPED] * 20, [SKIPPED] * 20, "undecided"),
    ],
)
def test_missing_rows(before, after, expected):
    assert decide(before, after).verdict == expected


def test_runs_that_mostly_do_not_pair_have_no_verdict():
    ids = {"id": [f"q{number}" for number in range(60, 160)]}
    assert decide(falling(0), falling(0), rows=ids).verdict == "undecided"
    assert decide(falling(0), falling(0), rows={"question": ["How?"] * 100}).verdict == "undecided"


@pytest.mark.parametrize(
    ("rows", "lost", "expected"),
    [(20, 0, "undecided"), (100, 0, "pass"), (1000, 10, "pass"), (100, 10, "fail")],
)
def test_max_drop_must_be_ruled_out(rows, lost, expected):
    assert decide(falling(0, rows), falling(lost, rows), max_drop=0.05).verdict == expected


@pytest.mark.parametrize(
    "change", [{"judge": JudgeInfo("local", "2")}, {"infos": {"grounded": MetricInfo("2")}}]
)
def test_unlike_scores_have_no_verdict(change):
    gate = decide(falling(0), falling(50), **change)
    assert gate.verdict == "undecided" and "differ" in gate.checks[1].detail


def test_max_drop_needs_a_baseline_and_a_size():
    with pytest.raises(InputError, match="--baseline"):
        Gate.parse(max_drop=0.1)
    with pytest.raises(InputError, match="above 0"):
        Gate.parse(baseline=made({"grounded": [1]}), max_drop=float("nan"))
