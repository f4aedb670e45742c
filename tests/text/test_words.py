import pytest

from ragauge.text.words import content_words, stem, words


def test_words_are_plain():
    assert words("Zoë's café isn't $1,200.50, can’t 你好") == (
        "zoe cafe is not 1,200.50 can not 你 好".split()
    )


@pytest.mark.parametrize(
    "forms",
    [
        "price prices priced pricing",
        "pay paid pays",
        "policy policies",
        "month monthly",
        "stop stopped",
        "create created creating creates",
    ],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


def test_content_words_leave_out_grammar():
    assert content_words("The plans do not cost 1,200") == ["plan", "cost", "1200"]
