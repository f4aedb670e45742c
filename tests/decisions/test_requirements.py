import math
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragauge.core.errors import InputError
from ragauge.core.findings import Usage
from ragauge.core.results import MetricInfo, TargetCall
from ragauge.core.score import DECLINED, EMPTY_ANSWER
from ragauge.runs.gate import Gate
from ragauge.runs.gate.requirements import Requirement
from tests.decisions.made import FAILED, JUDGED, SKIPPED, made


def verdict(requirement, values, confidence=False, **more):
    return (
        Gate.parse(requirement, confidence).decide(made({"faithfulness": values}, **more)).verdict
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("faithfulness>=0.8", Requirement("faithfulness", ">=", 0.8)),
        (" ndcg@5 ≥ 80% ", Requirement("ndcg@5", ">=", 0.8)),
        ("latency_p95<=500ms", Requirement("latency_p95", "<=", 0.5, "latency", 95)),
        ("p99.9 < 2s", Requirement("p99.9", "<", 2, "latency", 99.9)),
        ("cost<=$.5", Requirement("cost", "<=", 0.5, "cost")),
    ],
)
def test_reading(text, expected):
    assert Requirement.parse(text) == expected


@pytest.mark.parametrize(
    "text",
    ["faithfulness", "mrr=>0.8", "mrr>=0,8", "mrr>=nan", "mrr>=1e999", "mrr>=2s", "reviewed>=50"],
)
def test_bad_requirements_are_refused(text):
    with pytest.raises(InputError, match="requirement"):
        Gate.parse([text])


@settings(derandomize=True, database=None, max_examples=300)
@given(st.lists(st.sampled_from([*"<>=.%$-e 19²\n", "ms", "p95", "cost", "mrr"])).map("".join))
def test_any_text_is_refused_or_reads_back(text):
    with suppress(InputError):
        wanted = Requirement.parse(text)
        assert Requirement.parse(str(wanted)).limit == pytest.approx(wanted.limit)


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(["mrr", "MRR", " mrr ", "p95", "cost", "reviewed", "ndcg@0"]) | st.text(),
    st.sampled_from([">=", "<=", ">", "<", "≥", "=>", "==", " >= "]),
    st.floats().map(str) | st.floats(0, 1).map(str) | st.text("0123456789.,e-%$ms", max_size=6),
    st.booleans(),
)
def test_any_requirement_is_refused_or_decided_by_its_arithmetic(name, sign, limit, confidence):
    run = made({"mrr": [0.25, 0.75]})
    try:
        gate = Gate.parse([name + sign + limit], confidence)
        gate.validate(run.info.metrics, None, has_target=False)
    except InputError:
        return
    (wanted,), (check, *_) = gate.requirements, gate.decide(run).checks
    if abs(gap := check.figures["value"] - wanted.limit) > 1e-6:
        assert (check.verdict == "pass") == ((gap > 0) == ("<" not in sign))


@pytest.mark.parametrize(
    ("text", "message"),
    [("faithfulness>=80", "write 80%"), ("cost<=1", "needs --target"), (",>=0", "no metric")],
)
def test_what_no_run_could_meet_is_refused_beforehand(text, message):
    with pytest.raises(InputError, match=message):
        Gate.parse(text).validate({"faithfulness": JUDGED}, None, has_target=False)


def test_a_ragas_name_finds_our_metric():
    gate = Gate.parse("answer_relevancy>=1").decide(made({"answer_relevance": [1]}))
    assert [check.name for check in gate.checks] == ["answer_relevance>=1"]


@pytest.mark.parametrize(
    ("requirement", "values", "expected"),
    [
        ("faithfulness>=0.8", [0.7, 0.8, 0.9, 0.7, 0.9, 0.8], "pass"),
        ("faithfulness>0.8", [0.8] * 3, "fail"),
        ("faithfulness<=0.2", [0, 1, SKIPPED], "fail"),
        ("faithfulness>=0.8", [1] * 8 + [FAILED] * 2, "pass"),
        ("faithfulness>=0.8", [1] * 7 + [FAILED] * 3, "undecided"),
        ("faithfulness>=0.8", [1] * 7 + [0, 0, FAILED], "undecided"),
        ("faithfulness>=0.8", [0] * 3 + [FAILED] * 7, "fail"),
        ("faithfulness<=0.2", [0] * 7 + [FAILED] * 3, "undecided"),
        ("faithfulness>=0", [SKIPPED, FAILED], "undecided"),
        ("faithfulness>=0.8", [1] * 8 + [DECLINED] * 2, "pass"),
        ("faithfulness>=0.8", [1] * 7 + [DECLINED] * 2 + [EMPTY_ANSWER], "undecided"),
    ],
)
def test_the_mean(requirement, values, expected):
    assert verdict(requirement, values) == expected


def test_declining_the_unanswerable_is_not_held_against_a_run():
    rows = {"answerable": [True, False, False]}
    assert verdict("faithfulness>=1", [1, DECLINED, DECLINED], rows=rows) == "pass"


def test_a_failed_row_can_turn_any_mean_on_an_open_scale():
    infos = {"faithfulness": MetricInfo("1", 0, math.inf)}
    assert verdict("faithfulness<=99", [1] * 50 + [FAILED], infos=infos) == "undecided"


def test_confidence_tests_the_bound():
    # 0.025 ** (1 / n) passes 0.9 between 35 and 36 rows.
    assert verdict("faithfulness>=0.9", [1] * 35, confidence=True) == "fail"
    assert verdict("faithfulness>=0.9", [1] * 36, confidence=True) == "pass"
    in_pairs = {"group": [str(row // 2) for row in range(36)]}
    assert verdict("faithfulness>=0.9", [1] * 36, confidence=True, rows=in_pairs) == "fail"


def test_a_near_miss_does_not_read_as_the_limit():
    (check,) = Gate.parse("faithfulness>=0.8").decide(made({"faithfulness": [0.79996]})).checks
    assert check.detail == "the mean is 0.79996"


def test_latency():
    calls = [TargetCall(seconds / 10) for seconds in range(1, 22)]
    assert verdict("latency_p95<=2", [1] * 21, calls=calls) == "pass"
    assert verdict("latency_p95<=1990ms", [1] * 21, calls=calls) == "fail"
    assert verdict("latency<=1.1", [1] * 21, calls=calls) == "pass"
    assert verdict("latency_p95<=9", [1] * 21, confidence=True, calls=calls) == "undecided"
    calls[:2] = [TargetCall(0.01, "refused")] * 2
    assert verdict("latency_p95<=9", [1] * 21, calls=calls) == "undecided"
    assert verdict("latency_p50<=2", [1] * 21, calls=calls) == "pass"


def test_cost():
    paid = TargetCall(1, usage=Usage(cost=0.3))
    assert verdict("cost<=0.5", [1, 1], calls=[paid, paid]) == "fail"
    assert verdict("cost_per_row<=0.5", [1, 1], calls=[paid, paid]) == "pass"
    assert verdict("cost<=0.5", [1, 1], calls=[paid, TargetCall(1)]) == "undecided"


def test_reviewed_rows():
    rows = {"review": ["approved", "unreviewed"]}
    assert verdict("reviewed>=0.5", [1, 1], rows=rows) == "pass"
    assert verdict("reviewed>=1", [1, 1], rows=rows) == "fail"
    assert verdict("reviewed>=0.5", [1, 1]) == "fail"


def test_a_sure_failure_outweighs_a_doubt():
    run = made({"faithfulness": [0], "grounded": [FAILED]})
    assert Gate.parse(["grounded>=1", "faithfulness>=1"]).decide(run).verdict == "fail"


def test_a_stopped_run_has_no_verdict():
    run = replace(made({"faithfulness": [1]}), status="stopped")
    assert Gate.parse("faithfulness>=1").decide(run).verdict == "undecided"
