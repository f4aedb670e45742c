import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragauge.text.citations import find_citations
from ragauge.text.claims import split_claims
from ragauge.text.declining import is_declining
from ragauge.text.language import language_of
from ragauge.text.numbers import find_numbers
from ragauge.text.statements import read_statements

PIECES = [
    *"Yes. No, and it The plan costs $40 12% (3) [1] [2-1] 1e999 0 . , ; : ** | - # 3/0".split(),
    *[
        " ",
        " ",
        "\n",
        "\n\n",
        "{'a': ",
        '{"k": ',
        "}",
        '"',
        "\\",
        "😀",
        "价格。",
        "Monday",
        "9-5pm",
    ],
    *["9" * 400, "31/13/2031", "million", "[Source: a.md]", "\t", "true", "½", "²"],
]
odd_text = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)


def said(answer, question=None):
    return [claim.text for claim in split_claims(answer, question)]


def test_courtesies_and_refusals_are_not_claims():
    answer = "Good question! I can't find the price. The ferry leaves at noon. Hope that helps!"
    assert said(answer) == ["The ferry leaves at noon."]


def test_two_predicates_are_two_claims_and_a_pronoun_gets_its_subject():
    assert said("The Kestrel van has nine seats and costs $80 a day. It has a tow bar.") == [
        "The Kestrel van has nine seats.",
        "The Kestrel van costs $80 a day.",
        "The Kestrel van has a tow bar.",
    ]


def test_a_bare_no_is_read_with_the_question():
    assert said("No.", "Does the van have a tow bar?") == ["The van does not have a tow bar."]
    assert said("No.", "Does the app sync with Xero?") == ["The app does not sync with Xero."]


def test_a_table_row_is_a_claim():
    table = "| Van | Seats |\n|---|---|\n| Kestrel | 9 |"
    assert said(table) == ["The Seats of Kestrel is 9."]


def test_a_record_reads_as_sentences_and_a_null_says_nothing():
    record = '{"name": "Kestrel", "tow_bar": false, "colour": null, "seats": 9}'
    assert [each.text for each in read_statements(record)][1:] == [
        "Kestrel does not have tow bar.",
        "",
        "The seats of Kestrel is 9.",
    ]


@pytest.mark.parametrize(
    ("sentence", "declines"),
    [
        ("The documents don't mention a tow bar.", True),
        ("I'm sorry, I have no information about that.", True),
        ("The van doesn't include a tow bar.", False),
        ("Drivers cannot find parking after noon.", False),
    ],
)
def test_a_refusal_is_told_from_a_denial(sentence, declines):
    assert is_declining(sentence) == declines


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Los Angeles", "English"),
        ("Der Wagen hat neun Sitze und ist nicht teuer.", "German"),
        ("这辆车有九个座位。", "Chinese"),
    ],
)
def test_languages(text, language):
    assert language_of(text) == language


@settings(max_examples=400, derandomize=True, deadline=None)
@given(odd_text, odd_text)
def test_any_text_gives_offsets_inside_it(text, question):
    found = (
        *split_claims(text, question),
        *read_statements(text),
        *find_numbers(text),
        *find_citations(text, ["a", "b"]),
    )
    assert all(0 <= each.start <= each.end <= len(text) for each in found)
