import pytest

from ragauge.core.findings import Claim, Decision, Rating, Support
from tests.judged import NO, YES, outcome, scored, support

GROUNDING = ["faithfulness", "grounded", "factual_consistency", "noise_sensitivity"]
GROUNDING += ["citation_precision", "citation_recall"]
RETRIEVAL = ["context_relevance", "context_density", "context_precision", "context_utilization"]
RETRIEVAL += ["context_recall", "context_entity_recall", "answerability"]
TWO_OF_THREE = {"answer_match": support("ss"), "reference_coverage": support("ssu")}


@pytest.mark.parametrize(
    ("metric", "findings", "expected"),
    [
        ("faithfulness", {"answer_support": support("ssuc")}, 0.5),
        ("grounded", {"answer_support": support("ssu")}, 0),
        ("grounded", {"answer_support": support("ss")}, 1),
        ("factual_consistency", {"answer_support": support("ssuc")}, 0.75),
        (
            "noise_sensitivity",
            {"answer_support": support("ssuu"), "answer_match": support("susu")},
            0.25,
        ),
        ("context_relevance", {"chunk_relevance": (YES, NO, NO)}, 0.3333),
        ("context_density", {"sentence_relevance": (YES, NO, NO, NO)}, 0.25),
        (
            "context_precision",
            {"reference_support": support("s"), "reference_sources": (0, 2)},
            0.8333,
        ),
        ("context_precision", {"reference_support": support("u")}, 0),
        (
            "context_utilization",
            {"answer_support": support("ss"), "answer_sources": ((1,), (1, 2))},
            0.5833,
        ),
        ("context_recall", {"reference_support": support("ssu")}, 0.6667),
        ("context_entity_recall", {"reference_entities": (YES, NO)}, 0.5),
        ("context_entity_recall", {}, "skipped"),
        ("answerability", {"answerability": YES}, 1),
        ("answer_relevance", {"answer_relevance": NO}, 0),
        ("correct", {"correctness": YES}, 1),
        ("completeness", TWO_OF_THREE, 0.6667),
        ("factual_correctness", TWO_OF_THREE, 0.8),
        ("answer_similarity", {"similarity": -0.1}, 0),
        ("answer_correctness", {**TWO_OF_THREE, "similarity": 0.4}, 0.7),
        ("conciseness", {"claim_relevance": (YES, YES, YES, NO)}, 0.75),
        ("self_contained", {"self_containment": YES}, 1),
        ("declined", {"declining": YES}, 1),
        ("rubric_relevance", {"ratings": {"rubric_relevance": Rating(4, "a detour")}}, 4),
    ],
)
def test_each_metric_counts_its_findings(metric, findings, expected):
    assert outcome(metric, **findings) == expected


def test_a_score_carries_its_reason_and_probability():
    score = scored("grounded", answer_support=support("su", probability=0.1))
    assert (score.reason, score.probability) == ("1 of 2 claims is unsupported", 0.1)


def test_completeness_falls_back_on_the_parts_of_the_question():
    assert outcome("completeness", {"reference": None}, question_coverage=(YES, NO)) == 0.5


@pytest.mark.parametrize("metric", GROUNDING)
def test_grounding_skips_an_answer_that_asserts_nothing(metric):
    assert outcome(metric, {"answer": " "}, answer_support=support("s")) == "skipped"
    assert outcome(metric, declining=YES, answer_support=support("s")) == "skipped"
    assert outcome(metric) == "skipped"


@pytest.mark.parametrize("metric", RETRIEVAL)
def test_retrieval_is_zero_when_empty_and_skipped_when_unanswerable(metric):
    assert outcome(metric, {"contexts": []}) == outcome(metric, {"contexts": [""]}) == 0
    assert outcome(metric, {"contexts": [], "answerable": False}) == "skipped"


@pytest.mark.parametrize("metric", ["factual_consistency", "noise_sensitivity"])
def test_nothing_retrieved_is_no_vacuous_pass(metric):
    assert outcome(metric, {"contexts": []}, answer_support=support("u")) == "skipped"


@pytest.mark.parametrize("metric", ["correct", "answer_relevance"])
def test_declining_is_right_only_for_an_unanswerable_question(metric):
    assert outcome(metric, declining=YES, correctness=YES, answer_relevance=YES) == 0
    assert outcome(metric, {"answerable": False, "reference": None}, declining=YES) == 1
    assert outcome(metric, {"answerable": False, "answer": ""}) == 0


def test_asking_which_is_meant_is_correct_for_an_ambiguous_question():
    row = {"metadata": {"scenario": "ambiguous"}}
    assert outcome("correct", row, declining=YES, correctness=YES) == 1


@pytest.mark.parametrize(
    ("row", "declines", "expected"),
    [
        ({"answerable": True}, False, 1),
        ({"answerable": True}, True, 0),
        ({"answerable": False}, True, 1),
        ({"answerable": False}, False, 0),
        ({}, True, "skipped"),
        ({"answerable": False, "expected_tools": ["web_search"]}, False, "skipped"),
    ],
)
def test_abstention(row, declines, expected):
    assert outcome("abstention", row, declining=Decision(declines)) == expected


@pytest.mark.parametrize("metric", ["correct", "context_recall", "factual_correctness"])
def test_a_blank_reference_skips_the_row(metric):
    assert outcome(metric, {"reference": " "}) == "skipped"


def test_a_missing_finding_fails_only_the_metrics_that_need_it():
    findings = {"failures": {"answer_support": "cut off"}, "correctness": YES}
    assert scored("faithfulness", **findings).reason == "cut off"
    assert outcome("faithfulness", **findings) == "failed"
    assert outcome("correct", **findings) == 1


@pytest.mark.parametrize(
    ("answer", "precision", "recall"),
    [
        ("Tea is hot [1]. Ice is cold [2].", 1, 1),
        ("Tea is hot. [1] Ice is cold. [2]", 1, 1),
        ("Tea is hot [2]. Ice is cold [2].", 0.5, 0.5),
        ("Tea is hot [1][3]. Ice is cold.", 0.5, 0.5),
        ("Tea is hot [1, 3]. Ice is cold.", 0.5, 0.5),
        ("Tea is hot. Ice is cold.", "skipped", 0),
    ],
)
def test_citations_belong_to_their_own_sentence(answer, precision, recall):
    texts = ("Tea is hot", "Ice is cold")
    claims = [Claim(t, answer.index(t), answer.index(t) + len(t), "supported") for t in texts]
    findings = {"answer_support": Support(tuple(claims)), "answer_sources": ((0,), (1,))}
    assert outcome("citation_precision", {"answer": answer}, **findings) == precision
    assert outcome("citation_recall", {"answer": answer}, **findings) == recall
