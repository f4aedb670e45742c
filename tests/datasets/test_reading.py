import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.datasets.reading import open_data
from ragauge.datasets.writing import write_samples

CLEAN = [
    {"id": "007", "question": "Why; and, how?", "answer": "None", "answerable": True},
    {"id": "1.10", "question": "Two\nlines", "answer": "N/A", "answerable": False},
]
HEADER = "id,question,answer,answerable\n"
BODY = '007,"Why; and, how?",None,true\n1.10,"Two\nlines",N/A,false\n'


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def records(source, **options):
    return [sample.to_record() for sample in open_data(source, **options)]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}") if number else book.active
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize(
    "text",
    [
        HEADER + BODY,
        "\ufeff" + (HEADER + BODY).replace("e\n", "e\r\n"),
        "ID, User Input, RESPONSE, Answerable\n" + BODY.replace(',"', ', "'),
        "Results for May\nQuestion\n\n" + HEADER + ",,,\n" + BODY + "\n\n",
        'sep=;\nid;question;answer;answerable;;\n007;"Why; and, how?";None;WAHR;;\n'
        '1.10;"Two\nlines";N/A;0;;',
        "id\tquestion\tanswer\tanswerable\n007\tWhy; and, how?\tNone\tyes\n"
        '1.10\t"Two\nlines"\tN/A\tno',
        HEADER + BODY.replace("true\n", "true\n" + HEADER),
    ],
)
def test_csv_as_people_save_it(text):
    assert records(saved("a.csv", text)) == CLEAN


@pytest.mark.parametrize(
    "document",
    [
        CLEAN,
        {"name": "May", "testRunData": {"testCases": CLEAN, "metrics": [{"score": 1}]}},
        pd.DataFrame(CLEAN).to_dict("list"),
        pd.DataFrame(CLEAN).to_dict(),
        pd.DataFrame(CLEAN).to_dict("split"),
        pd.DataFrame(CLEAN).set_index("id").to_dict("index"),
    ],
)
def test_json_in_every_layout(document):
    assert records(saved("a.json", json.dumps(document, indent=1))) == CLEAN
    assert records(saved("a.jsonl", json.dumps(document))) == CLEAN
    assert records(document) == CLEAN


def test_jsonl_as_python_writes_it():
    text = '\ufeff{"id": 1.10, "answer": "\\ud83d", "x": NaN}\r\n\r\n{"id": 2, "answer": NaN}'
    expected = [{"id": "1.10", "answer": "�"}, {"id": "2", "answer": ""}]
    assert records(saved("a.jsonl", text)) == records(saved("a.json", text)) == expected


def test_a_workbook_with_a_cover_a_title_and_merged_cells():
    rows = [
        ["May"],
        [],
        ["ID", "Group", "Answer"],
        [7, "g", 2.5],
        [],
        ["007", None, True],
        [8, None, 1],
    ]
    book = workbook([["Read me"]], rows)
    book["S1"].merge_cells("B4:B6")
    book.save("a.xlsx")
    assert records("a.xlsx") == [
        {"id": "7", "group": "g", "answer": "2.5"},
        {"id": "007", "group": "g", "answer": "true"},
        {"id": "8", "answer": "1"},
    ]
    assert 'Sheet "S1" was read, and not "Sheet".' in open_data("a.xlsx").notes


@pytest.mark.parametrize(
    ("address", "value", "cause"),
    [
        ("A2", "#NAME?", "cell A2: it holds an error"),
        ("A2", "=- a bullet", "cell A2: it holds an error, or a formula"),
        ("XFD1000000", "stray", "stray cell"),
    ],
)
def test_a_workbook_that_would_be_misread_is_refused(address, value, cause):
    book = workbook([["question", "answer"], ["q", "a"]])
    book.active[address] = value
    book.save("a.xlsx")
    with pytest.raises(InputError, match=cause):
        open_data("a.xlsx")


def test_a_workbook_is_measured_before_it_is_unzipped(monkeypatch):
    monkeypatch.setattr("ragauge.datasets.formats.workbook.DOCUMENT_BYTES", 1000)
    with zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 1001)
    with pytest.raises(InputError, match="unzips to more than the limit"):
        open_data("a.xlsx")


def test_a_parquet_name_is_not_a_pattern_and_its_folder_is_not_a_column():
    for name in ("a[1]*", "a1b"):
        write_samples(f"day=3/{name}.parquet", [Sample(id=name)])
    assert records("day=3/a[1]*.parquet") == [{"id": "a[1]*"}]


def test_a_dataframe_with_gaps_arrays_and_an_index():
    frame = pd.DataFrame(
        {
            "id": [7, 8],
            "group": [1, np.nan],
            "contexts": [np.array(["a", "b"]), None],
            "answer": ["x", pd.NA],
            "when": [pd.Timestamp("2031-01-02"), pd.NaT],
        }
    ).set_index("id")
    assert records(frame) == [
        {
            "id": "7",
            "group": "1",
            "contexts": ["a", "b"],
            "answer": "x",
            "when": "2031-01-02T00:00:00",
        },
        {"id": "8", "contexts": [], "answer": ""},
    ]


def test_objects_from_a_generator_can_be_iterated_twice():
    @dataclass
    class Case:
        input: str
        actual_output: str

    data = open_data(Case(f"q{n}", "a") for n in range(3))
    assert [s.question for s in data] == [s.question for s in data] == ["q0", "q1", "q2"]


def test_context_is_gold_beside_deepeval_names_even_in_a_row_that_lacks_them():
    rows = [{"input": "q", "context": ["a"]}, {"input": "r", "expectedOutput": "b"}]
    assert next(iter(open_data(rows))).reference_contexts == ("a",)
    assert next(iter(open_data(rows[:1]))).contexts == ("a",)


def test_columns_that_would_collide_are_moved_aside_and_the_notes_say_so():
    text = "Query;answer;final;Answer Relevancy;run;tag;tag\nq;old;new;0,75;3;a;b\n"
    data = open_data(saved("a.csv", text), columns={"answer": "Final"})
    (sample,) = data
    assert sample.answer == "new"
    assert sample.metadata == {
        "imported.answer": "old",
        "imported.answer_relevancy": 0.75,
        "imported.run": "3",
        "tag": "a",
        "tag (2)": "b",
    }
    assert data.notes[0].startswith('Columns read: "final" as answer, "Query" as question.')


def test_a_part_of_a_column_and_nested_metadata():
    row = {"id": "a", "out": {"text": "x"}, "metadata": {"topic": "t", "input": "i"}}
    (sample,) = open_data([row], columns={"answer": "out.text"})
    assert sample.answer == "x"
    assert sample.metadata == {"topic": "t", "metadata.input": "i", "out": {"text": "x"}}


def test_blanks_mean_nothing_came_back_unless_the_whole_column_is_blank():
    text = "id,contexts,retrieved_ids,answer,reference,tools\n1,c,,a,r,\n2,,,,,\n3,,d7,a,,\n"
    data = open_data(saved("a.csv", text))
    _, empty, ids_only = data
    assert (empty.contexts, empty.answer, empty.reference, empty.tools) == ((), "", None, None)
    assert ids_only.contexts is None
    assert data.fields == {"id", "contexts", "retrieved_ids", "answer", "reference"}
    assert "contexts" in open_data([{"contexts": []}]).fields


def test_made_ids_follow_the_question_and_its_occurrence_alone():
    def ids(*rows):
        return [sample.id for sample in open_data(rows)]

    first, other, second = ids({"question": "a"}, {"question": "b"}, {"question": "a"})
    assert second == f"{first}-2" and other != first
    assert ids({"question": "b", "answer": "x"}, {"question": " a"}) == [other, first]
    assert ids({"question": "a", "review": "rejected"}, {"question": "a"}) == [second]
    assert ids({"question": "a", "history": ["Hi"]}) != [first]
    assert ids({"question": "a"}, {"id": first}, {"id": second}) == [f"{first}-3", first, second]


def test_a_limit_counts_rows_that_run_and_reads_no_further():
    rows = [{"id": "a", "review": "Rejected"}, {"id": "b"}, {"id": "c", "answerable": "?"}]
    assert records(rows, limit=1) == [{"id": "b"}]


def test_references_that_copy_the_contexts_in_every_row_are_circular():
    copy = {"contexts": ["One.", "Two."], "reference": "One.\n\nTwo."}
    assert open_data([copy, copy]).circular
    assert not open_data([copy, {**copy, "reference": "One."}, copy]).circular


def test_ids_that_never_meet_are_shown():
    miss = {"retrieved_ids": ["doc_7"], "relevant_ids": ["7"]}
    assert 'like "7"; retrieved ids look like "doc_7"' in open_data([miss]).notes[-1]
    assert len(open_data([miss, {**miss, "relevant_ids": ["doc_7"]}]).notes) == 1


def test_rows_beyond_memory_come_back_from_disk():
    data = open_data({"id": n, "answer": "x" * 200_000} for n in range(30))
    pairs = zip(data, data, strict=True)
    assert [(a.id, len(b.answer)) for a, b in pairs] == [(str(n), 200_000) for n in range(30)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            'id,contexts\n1,"a\nb"\n2,"[""a"\n',
            'a.csv, row 3: "contexts" starts like a list',
        ),
        ("a.csv", "id,answer\n1,yes, really\n", "row 2: it has 3 cells, and the header has 2"),
        ("a.csv", "id,answer\n1,a\nsecond line\n", "row 3: it has 1 cell,"),
        ("a.csv", 'id,answer\n1,"cut\n2,b\n', "row 2: a cell opens a double quote"),
        ("a.csv", "id,answer\n1,café\n".encode("cp1252"), "line 2: the text is not UTF-8"),
        ("a.csv", "id,answer\n1,a\n".encode("utf-16"), "line 1: the text is not UTF-8"),
        ("a.csv", "answer,answer\na,b\n", 'two columns are named "answer"'),
        ("a.csv", "query,user_input\na,b\n", "could each be the question"),
        ("a.csv", "id,answer\n1,a\n2,b\n1,c\n", 'rows 2 and 4: both have the id "1"'),
        ("a.csv", "id,answer\n", "a.csv has no rows"),
        ("a.csv", "", "a.csv has no rows"),
        ("a.json", "", "a.json has no rows"),
        ("a.jsonl", '{"id": 1}\n{"id": "2', "row 2: the JSON is cut off"),
        ("a.jsonl", '{"id": 1}\n3\n', 'row 2: "3" is not a record'),
        ("a.jsonl", '{"x": ' + "[" * 50_000, "more than 32 levels"),
        ("a.jsonl", " " * (33 << 20), "longer than the limit of 32 MB"),
        ("a.json", '{"a": [{"query": "q"}], "b": [{"query": "r"}]}', "several lists of rows"),
        ("a.json", '{"question": ["a", "b"], "answer": ["a"]}', "columns differ in length"),
        ("a.xlsx", "id,answer", "not a workbook"),
        ("a.parquet", "id,answer", "cannot be read as Parquet"),
        ("a.pdf", "", "its extension should be one of"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_bad_file_is_refused_by_place_and_cause(name, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        open_data(saved(name, content))


def test_a_wrong_column_or_path_gets_a_hint():
    with pytest.raises(InputError, match='Did you mean "final_text"'):
        open_data([{"final_text": "a"}], columns={"answer": "finaltxt"})
    with pytest.raises(InputError, match='Did you mean "answer"'):
        open_data([{"a": 1}], columns={"anser": "a"})
    with pytest.raises(InputError, match="cannot be read: No such file"):
        open_data("missing.csv")


@pytest.mark.public_data
@pytest.mark.parametrize(
    ("name", "field", "rows", "sizes"),
    [
        ("deepeval_goldens.csv", "reference_contexts", 4, {1, 3}),
        ("deepeval_goldens.json", "reference_contexts", 14, {3}),
        ("ragas_results.csv", "contexts", 150, {1, 2, 3}),
        ("ragas_testset.csv", "reference_contexts", 12, {1, 2, 3}),
    ],
)
def test_real_exports_give_their_chunks(public_data, name, field, rows, sizes):
    lists = [getattr(sample, field) for sample in open_data(public_data / "exports" / name)]
    assert (len(lists), set(map(len, lists))) == (rows, sizes)
    assert not any(chunk.startswith(('["', "['")) for chunks in lists for chunk in chunks)


def test_a_line_of_totals_is_left_out_and_the_notes_say_so():
    data = open_data(saved("a.csv", "id,question,cost\na,x,1\nb,y,2\nTotal,,3\n"))
    assert [sample.id for sample in data] == ["a", "b"]
    assert "Row 4 was left out: it has nothing to score." in data.notes
