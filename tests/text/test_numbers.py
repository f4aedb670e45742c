import pytest

from ragauge.text.arithmetic import derivation
from ragauge.text.numbers import find_numbers


def agree(said, source):
    return find_numbers(said)[0].agrees_with(find_numbers(source)[-1])


@pytest.mark.parametrize(
    ("said", "source"),
    [
        ("forty dollars", "$40"),
        ("$1.58 billion", "$1,577 million"),
        ("$1.6bn", "(in millions) 1,577"),
        ("about 400 staff", "412 staff"),
        ("more than 40", "43"),
        ("12%", "12.3 percent"),
        ("two hours", "120 minutes"),
        ("a loss of $310", "$(310)"),
        ("3 March 2031", "2031-03-03"),
        ("March 2031", "March 3, 2031"),
        ("5 pm", "17:00"),
    ],
)
def test_a_fair_report_agrees(said, source):
    assert agree(said, source)


@pytest.mark.parametrize(
    ("said", "source"),
    [
        ("$400", "$40"),
        ("$1.58 million", "$1,577 million"),
        ("€40", "$40"),
        ("400", "412"),
        ("more than 40", "38"),
        ("two days", "two hours"),
        ("a profit of $310", "$(310)"),
        ("4 March 2031", "2031-03-03"),
        ("2030", "2031"),
        ("5 am", "17:00"),
    ],
)
def test_another_figure_does_not(said, source):
    assert not agree(said, source)


def test_citations_and_names_are_not_figures():
    assert [number.text for number in find_numbers("B2B sales rose 4% [2].")] == ["4%"]


@pytest.mark.parametrize(
    ("said", "working"),
    [("$130", "$80 + $50"), ("$30", "$80 - $50"), ("62.5%", "$50 ÷ $80"), ("$95", None)],
)
def test_simple_arithmetic(said, working):
    assert derivation(find_numbers(said)[0], find_numbers("It was $80, then $50.")) == working
