import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragauge.text.sentences import MAX_SENTENCE, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["No.", "The plan is free.", "See No. 5 here."],
        ["Dr. Ito of Acme Inc. paid $4.50 at 3 p.m. Monday.", "It was approx. 5 kg."],
        ["She moved to the U.S.", "The rent, e.g. Boston's, is high."],
        ["J. K. Rowling wrote it.", "Take vitamin C.", "It helps."],
        ["One is true.[1]", "Two is too. [2][3]", "So is three [4]."],
        ["**Bold claim.**", 'He said "Go."', "Then he left!"],
        ["Am 3. Oktober kam z. B. Dr. Müller.", "Dann ging er."],
        ["the cat sat .", "it was fine ."],
        ["It costs $40.", "3 seats are free."],
    ],
)
def test_prose(sentences):
    assert [span.text for span in split_sentences(" ".join(sentences))] == sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你好。我是学生。", ["你好。", "我是学生。"]),
        (
            "# Plans\n\n- small one\n- big one\n1. First\n2) Second",
            ["Plans", "small one", "big one", "First", "Second"],
        ),
        ("| a | b. C |\n|---|---|\n| 1 | 2 |", ["| a | b. C |", "| 1 | 2 |"]),
        (
            "Refunds are paid\r\nwithin 30 days of the\r\nOrder Date. Ask us.",
            ["Refunds are paid\r\nwithin 30 days of the\r\nOrder Date.", "Ask us."],
        ),
        ("Opening hours\nWe open at nine.", ["Opening hours", "We open at nine."]),
        ("name: Cafe Linde\nwifi: free", ["name: Cafe Linde", "wifi: free"]),
        (" \n---\n", []),
    ],
)
def test_layout(text, expected):
    assert [span.text for span in split_sentences(text)] == expected


def test_text_with_no_stops_is_cut_and_nothing_is_lost():
    text = "word " * 1000
    spans = split_sentences(text)
    assert max(len(span.text) for span in spans) <= MAX_SENTENCE
    assert sum(span.text.count("word") for span in spans) == 1000


@settings(derandomize=True)
@given(st.text(st.sampled_from('aB é。.!?\n\r-*|#[]1:😀"'), max_size=80))
def test_offsets_are_exact_and_in_order(text):
    end = 0
    for span in split_sentences(text):
        assert text[span.start : span.end] == span.text == span.text.strip()
        assert span.start >= end
        end = span.end
