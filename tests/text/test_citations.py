import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragauge.core.sample import Chunk
from ragauge.text.citations import find_citations

CHUNKS = [
    Chunk("a", id="kb-17", source="docs/faq.md", page=1),
    Chunk("b", id="doc_9", source="docs/faq.md", page=3),
    Chunk("c", source="Price list.pdf"),
]


@pytest.mark.parametrize(
    ("mark", "contexts"),
    [
        ("[2]", (1,)),
        ("[^2]", (1,)),
        ("[1, 3]", (0, 2)),
        ("[1-3]", (0, 1, 2)),
        ("[0]", (0,)),
        ("[7]", ()),
        ("(Passage 2)", (1,)),
        ("(passages 1 and 3)", (0, 2)),
        ("[doc2]", (1,)),
        ("[doc_9]", (1,)),
        ("【3†source】", (2,)),
        ("[kb-17]", (0,)),
        ("[Source: faq.md]", (0, 1)),
        ("[Source: faq.md, p. 3]", (1,)),
        ("(Source: price list)", (2,)),
        ("[Source: invented.pdf]", ()),
        ("[1](https://example.com/a)", (0,)),
    ],
)
def test_marks(mark, contexts):
    (found,) = find_citations(f"It is so {mark}.", CHUNKS)
    assert (found.start, found.end, found.contexts) == (9, 9 + len(mark), contexts)


@pytest.mark.parametrize(
    "text",
    ["He [sic] left", "In [2019] (see above)", "[our site](https://example.com)", "- [ ] do"],
)
def test_other_brackets_are_not_citations(text):
    assert find_citations(text, CHUNKS) == []


@settings(derandomize=True)
@given(
    st.lists(st.sampled_from([*"[]()0129,-^ ", "Source:", "p.", "faq.md"]), max_size=20).map(
        "".join
    )
)
def test_any_text_gives_marks_within_bounds(text):
    for mark in find_citations(text, CHUNKS):
        assert text[mark.start] in "[(" and text[mark.end - 1] in "])"
        assert set(mark.contexts) <= {0, 1, 2}
