import csv
import json
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ragauge.core.errors import InputError
from ragauge.core.findings import Claim, Evidence, JudgeRecord
from ragauge.core.results import DatasetInfo, MetricInfo, Result, RunInfo, TargetCall
from ragauge.core.sample import Chunk, Sample
from ragauge.core.score import Score
from ragauge.datasets.reading import open_data
from ragauge.datasets.results import read_results, write_results
from ragauge.datasets.writing import write_samples

EVERY_FORMAT = pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet"])
AWKWARD = [
    *("=1+1", "+1", "- a\n- b", "@a", "'=1", "\t=1", " =1", "-5", "007", "None", "TRUE", " a "),
    *("a\r\nb\rc", "\0\x1b", "_x000D_", "<r>&</r>", '["a"]', '["[\\"a\\"]"]', "['a']", "[]"),
    *("😀" * 20_000, "x " * 70_000, "a" + " " * 40_000 + "b"),
]
FULL = Sample(
    id="007",
    group="g",
    review="approved",
    question="Q?",
    history=[("user", "Hi")],
    contexts=[Chunk("a", id="1.10", source="x.pdf", page=3, score=0.5), "b"],
    retrieved_ids=["1.10", "x, y"],
    answer="A",
    reference=["A", "B"],
    reference_contexts=["a"],
    relevant_ids={"1.10": 2, "z": 0.5},
    answerable=False,
    tools=[],
    expected_tools=["search"],
    metadata={"topic": "t", "imported.faithfulness": 0.25, 'we"ird = name': "x"},
)
SPARSE = Sample(id="b", contexts=[], retrieved_ids=[], answer="", tools=[], reference="R")
INFO = RunInfo(
    id="r1",
    name="n",
    created=datetime(2031, 1, 2, tzinfo=UTC),
    ragauge="0",
    dataset=DatasetInfo("d", "x"),
    judge=None,
    metrics={"faithfulness": MetricInfo("1"), "mine": MetricInfo("1")},
)
CLAIM = Claim("A", 0, 1, "supported", 0.9, (Evidence(0, 0, 1),))
RESULTS = [
    Result(
        FULL,
        {"faithfulness": Score.of(1 / 3, "=why", claims=(CLAIM,)), "mine": Score.of(-2)},
        "hallucination",
        TargetCall(0.5),
        JudgeRecord(replies=("raw",)),
    ),
    Result(SPARSE, {"faithfulness": Score.skipped("empty"), "mine": Score.failed("broke")}),
]


def records(samples):
    return [sample.to_record() for sample in samples]


@EVERY_FORMAT
def test_samples_load_back_unchanged(suffix):
    write_samples(f"a.{suffix}", [SPARSE, FULL])
    assert records(open_data(f"a.{suffix}")) == records([SPARSE, FULL])


@EVERY_FORMAT
@pytest.mark.parametrize("mixed", [False, True])
def test_awkward_text_loads_back_unchanged(suffix, mixed):
    samples = [
        Sample(id=str(n), answer=text, reference=text, metadata={"=note": text})
        for n, text in enumerate(AWKWARD)
    ]
    samples += [Sample(id="list", answer="a", reference=["a", "b"])] * mixed
    write_samples(f"a.{suffix}", samples)
    assert records(open_data(f"a.{suffix}")) == records(samples)


@EVERY_FORMAT
@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=5,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.text(min_size=1), min_size=30, max_size=30))
def test_any_text_loads_back_unchanged(suffix, texts):
    samples = [Sample(id=str(n), question=t, contexts=[f".{t}"]) for n, t in enumerate(texts)]
    write_samples(f"a.{suffix}", samples)
    assert list(open_data(f"a.{suffix}")) == samples


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet"])
def test_typed_formats_keep_the_types_of_metadata(suffix):
    values = [1, "1", True, [1, "a"], {"a": {"b": 0.5}}, 2**70]
    samples = [Sample(id=str(n), metadata={"x": v, "n": n}) for n, v in enumerate(values)]
    write_samples(f"a.{suffix}", samples)
    assert json.dumps(records(open_data(f"a.{suffix}"))) == json.dumps(records(samples))


def test_a_spreadsheet_finds_no_formula():
    samples = [Sample(id=str(n), answer=t) for n, t in enumerate(["=1+1", " @a", "-5", "a;=1"])]
    write_samples("a.csv", samples)
    write_samples("a.xlsx", samples)
    lines = Path("a.csv").read_text("utf-8-sig").splitlines()
    assert [row["answer"] for row in csv.DictReader(lines)] == ["'=1+1", "' @a", "-5", "a;=1"]
    assert {cell.data_type for cell in openpyxl.load_workbook("a.xlsx").active["B"]} == {"s"}


def test_an_apostrophe_in_someone_elses_csv_is_text():
    Path("a.csv").write_text("id,answer\n1,'+' adds\n")
    assert next(iter(open_data("a.csv"))).answer == "'+' adds"


@EVERY_FORMAT
def test_a_failure_leaves_the_old_file_and_no_other(suffix, tmp_path):
    def interrupted():
        yield FULL
        raise KeyboardInterrupt

    Path(f"a.{suffix}").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_samples(f"a.{suffix}", interrupted())
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {f"a.{suffix}": "old"}


@EVERY_FORMAT
def test_results_load_back_as_results_and_as_samples(suffix):
    write_results(f"a.{suffix}", INFO, RESULTS)
    info, results = read_results(f"a.{suffix}")
    assert info == INFO
    assert list(results) == list(results) == RESULTS
    assert records(open_data(f"a.{suffix}")) == records([FULL, SPARSE])


def test_other_files_are_not_results(write_jsonl):
    with pytest.raises(InputError, match="is not a results file"):
        read_results(write_jsonl([{"id": "a", "run": "monday"}]))
    with pytest.raises(InputError, match="written by a newer ragauge"):
        read_results(write_jsonl([{"run": {"format": 99}}]))
