import pytest

from ragauge import InputError, KeywordDensity, Regex
from tests.judged import outcome, scored


@pytest.mark.parametrize(
    ("answer", "reference", "exact", "f1"),
    [
        ("The Eiffel Tower.", "eiffel tower", 1, 1),
        ("in Paris, France", ["Lyon", "Paris"], 0, 0.5),
        ("1,200", "1200", 1, 1),
        ("1.5", "15", 0, 0),
        ("-5", "5", 0, 0),
        ("C++", "C#", 0, 0),
        ("A", "The", 0, 0),
        ("北京市", "北京", 0, 0.8),
    ],
)
def test_exact_match_and_token_f1(answer, reference, exact, f1):
    row = {"answer": answer, "reference": reference}
    assert (outcome("exact_match", row), outcome("token_f1", row)) == (exact, f1)


def test_keyword_density_counts_each_word_once():
    row = {"answer": "Solar power beats coal power. Solarium!"}
    assert outcome(KeywordDensity(["solar power", "solar"]), row) == 0.3333
    assert outcome(KeywordDensity("solar", threshold=0.1), row) == 1
    assert outcome(KeywordDensity("solar", threshold=0.2), row) == 0


def test_regex_names_what_is_wrong():
    score = scored(Regex(required=r"\d+", forbidden="(?i)sorry"), {"answer": "Sorry."})
    assert (score.value, score.reason) == (0, r"lacks \d+; has (?i)sorry")


def test_a_runaway_pattern_fails_the_score_and_does_not_hang():
    assert outcome(Regex(r"^(a|a)*$"), {"answer": "a" * 60 + "b"}) == "failed"


def test_a_bad_pattern_is_refused_at_once():
    with pytest.raises(InputError, match="pattern"):
        Regex("(")


@pytest.mark.parametrize(
    ("tools", "expected_tools", "expected"),
    [(["b", "a"], ["a", "b"], 1), (["a", "c"], ["a"], 0), (None, ["a"], 0), ([], None, "skipped")],
)
def test_tool_accuracy(tools, expected_tools, expected):
    assert outcome("tool_accuracy", {"tools": tools, "expected_tools": expected_tools}) == expected
