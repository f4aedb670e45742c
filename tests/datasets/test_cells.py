import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragauge.core.errors import InputError
from ragauge.datasets.rows import sample_from

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@pytest.mark.parametrize(
    ("cell", "chunks"),
    [
        ('["a", "b"]', ["a", "b"]),
        ("['it\\'s', \"a\\nb\"]", ["it's", "a\nb"]),
        ("['a' 'b'\n 'c']", ["a", "b", "c"]),
        ("array(['a', 'b'], dtype=object)", ["a", "b"]),
        ("[np.str_('a'), np.str_('b')]", ["a", "b"]),
        ("('a', 'b')", ["a", "b"]),
        ('[\'["a", "b"]\']', ["a", "b"]),
        (json.dumps(json.dumps(["a", "b"])), ["a", "b"]),
        ("[['a', 'b']]", ["a", "b"]),
        ("['a', nan, None]", ["a"]),
        ("[Document(metadata={'page': 2}, page_content='a')]", ["a"]),
        ("[]", []),
        ("Plain text, with commas.", ["Plain text, with commas."]),
        ("[1] Smith et al. say so.", ["[1] Smith et al. say so."]),
        ("[Source: a.md] Text.", ["[Source: a.md] Text."]),
        ('("Acme") means the company.', ['("Acme") means the company.']),
        ('{"wifi": "free"}', ['{"wifi": "free"}']),
        ([{"wifi": "free"}], ['{"wifi":"free"}']),
        (['["red", "green"]', "text"], ['["red", "green"]', "text"]),
        (np.array(["a", "b"]), ["a", "b"]),
    ],
)
def test_a_list_cell_gives_its_chunks(cell, chunks):
    assert list(sample_from({"contexts": cell}).contexts) == chunks


def test_a_chunk_keeps_its_details_wherever_they_are():
    document = {"page_content": "a", "id": 7, "metadata": {"source": "x.pdf", "page": 2.0}}
    (chunk,) = sample_from({"contexts": [(document, 0.5)]}).contexts
    assert chunk.to_record() == {"id": "7", "source": "x.pdf", "page": 2, "score": 0.5, "text": "a"}


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("[007, 1.10, 12]", ["007", "1.10", "12"]),
        ("[1.10, 12]", ["1.10", "12"]),
        ("[ 7 12]", ["7", "12"]),
        ("[doc-1, doc-2]", ["doc-1", "doc-2"]),
        ("[Annual report.pdf]", ["Annual report.pdf"]),
        ("a, b", ["a", "b"]),
        ("a b.pdf; c.pdf", ["a b.pdf", "c.pdf"]),
        ("https://x.test/a?ids=1,2", ["https://x.test/a?ids=1,2"]),
        ("007", ["007"]),
        (7.0, ["7"]),
        (np.array([7, 12]), ["7", "12"]),
        ({"a": 0.2, "b": 0.9}, ["b", "a"]),
    ],
)
def test_ids_are_never_retyped(cell, ids):
    assert list(sample_from({"retrieved_ids": cell}).retrieved_ids) == ids


@pytest.mark.parametrize(
    "cell",
    [
        "{'a': 2, 7: 1}",
        {"a": "2,0", "7": 1, "b": None},
        '[{"id":"a","grade":2},{"id":7,"grade":1}]',
    ],
)
def test_grades(cell):
    assert sample_from({"relevant_ids": cell}).relevant_ids == {"a": 2, "7": 1}


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *((yes, True) for yes in ("TRUE", " yes", "1", "1,0", 1.0, np.True_, "WAHR")),
        *((no, False) for no in ("False", "No", "0", 0, "0.0")),
        *((blank, None) for blank in ("", "N/A", float("nan"), pd.NA, None)),
    ],
)
def test_flags(cell, value):
    assert sample_from({"answerable": cell}).answerable is value


@pytest.mark.parametrize("word", ["None", "N/A", "nan", "No", "1.10", "007", "[1, 2]", " a "])
def test_text_stays_text(word):
    sample = sample_from({"answer": word, "reference": word, "topic": word})
    assert (sample.answer, sample.reference, sample.metadata["topic"]) == (word, word, word)


def test_half_a_surrogate_pair_is_replaced_everywhere():
    row = {"answer": "a\ud83d", "contexts": ["\udc00"], "tools": ["\ud800"], "x\ud800": ["\ud800"]}
    assert sample_from(row).to_record() == {
        "contexts": ["�"],
        "answer": "a�",
        "tools": ["�"],
        "x�": ["�"],
    }


@pytest.mark.parametrize(
    "cell",
    [
        [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}],
        "[{'type': 'human', 'content': 'Hi'}, {'type': 'ai', 'content': 'Yes?'}]",
        [("Hi", "Yes?")],
        [("user", "Hi"), ("assistant", "Yes?")],
    ],
)
def test_history(cell):
    assert sample_from({"history": cell}).history == (("user", "Hi"), ("assistant", "Yes?"))


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("contexts", '["a", "b', "is cut off"),
        ("contexts", "['a' 'b' ... 'y' 'z']", 'printed as "..."'),
        ("contexts", "['it's', 'Bob's']", "starts like a list"),
        ("contexts", "[" * 40 + "'a'" + "]" * 40, "more than 32 levels"),
        ("contexts", "[" * 100_000, "more than 32 levels"),
        ("contexts", [""] * 100_001, "more than 100,000 items"),
        ("relevant_ids", "Smith, J. 2020.pdf", "one name or several"),
        ("relevant_ids", {"a": "high"}, "where a number belongs"),
        ("answerable", "maybe", "Write true or false"),
        ("review", "Great product!", "--column review="),
        ("answer", {"text": "a"}, "where text belongs"),
        ("history", [3], "A turn is"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_cell_is_refused_by_column_and_cause(column, cell, cause):
    with pytest.raises(InputError, match=f'^"{column}" ') as refusal:
        sample_from({column: cell})
    assert cause in str(refusal.value)


@SEEDED
@given(st.lists(st.text().filter(lambda text: not text.startswith("[")), min_size=1, max_size=4))
def test_a_list_survives_each_way_of_printing_it(texts):
    for printed in (json.dumps(texts), repr(texts), str(np.array(texts, dtype=object))):
        assert list(sample_from({"contexts": printed}).contexts) == texts


@SEEDED
@given(
    st.lists(st.sampled_from([*"[](){},:='\"\\ a1.\n\0", "array(", "'text'", "nan", "1e999"])),
    st.sampled_from(["contexts", "relevant_ids", "tools", "history", "reference"]),
)
def test_any_cell_is_refused_or_reads_the_same_when_written_back(pieces, column):
    try:
        sample = sample_from({column: "".join(pieces)})
    except InputError as refusal:
        assert str(refusal).startswith(f'"{column}" ')
    else:
        assert sample_from(sample.to_record()) == sample
