"""`ragauge dataset`, in this process for speed."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import ragauge
from ragauge.cli.main import main
from ragauge.datasets.versions import Datasets, EditConflict, row_digest

ROWS = [
    {"id": "007", "question": "What does a berth cost?", "reference": "1.10"},
    {"id": "b", "question": "=When is the lock shut?", "reference": "In winter."},
]


def dataset(*arguments, status=0):
    result = CliRunner().invoke(main, ["dataset", *map(str, arguments)])
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def exported(reference="golden"):
    return [json.loads(line) for line in dataset("export", reference).splitlines()]


@pytest.fixture
def golden(write_jsonl):
    dataset("add", write_jsonl(ROWS), "--name", "golden")


def edit_sheet(name, *changes):
    with open(name, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with open(name, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | change for row, change in zip(rows, changes, strict=True))


def test_versions_go_by_content_and_never_change(any_store, golden, write_jsonl):
    assert "Nothing changed" in dataset("add", write_jsonl(ROWS), "--name", "golden")
    newer = [ROWS[0] | {"reference": "1.20"}, {"id": "c", "question": "Who is on duty?"}]
    assert "golden@2" in dataset("add", write_jsonl(newer), "--name", "golden")
    assert (exported("golden@1"), exported()) == (ROWS, newer)
    difference = dataset("diff", "golden@1", "golden", "--json")
    assert [row["id"] for row in difference["added"] + difference["removed"]] == ["c", "b"]
    assert difference["changed"][0]["fields"] == {"reference": {"before": "1.10", "after": "1.20"}}
    assert "the newest is golden@2" in dataset("export", "golden@9", status=2)
    assert 'Did you mean "golden"' in dataset("export", "goldn", status=2)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_comes_back_as_the_same_version(golden, suffix):
    dataset("export", "golden", "--out", f"set.{suffix}")
    assert "Nothing changed" in dataset("add", f"set.{suffix}", "--name", "golden")


def test_an_experts_verdicts_and_edits_come_back_from_a_workbook(golden):
    dataset("review", "golden", "--out", "sheet.xlsx")
    book = openpyxl.load_workbook("sheet.xlsx")
    header, first, second = book.active.rows
    names = [cell.value for cell in header]
    assert second[names.index("question")].data_type == "s"
    first[names.index("review")].value = "Approved"
    first[names.index("question")].value = "What does a small berth cost?"
    second[names.index("review")].value = "rejected"
    book.save("sheet.xlsx")
    counts = dataset("review", "golden", "--from", "sheet.xlsx", "--json")
    assert [counts[name] for name in ("approved", "rejected", "edited")] == [1, 1, 1]
    assert exported()[0] == ROWS[0] | {"review": "approved", "question": first[2].value}
    run = ragauge.evaluate("golden", ["exact_match"], target=lambda question: "1.10")
    assert [row.sample.id for row in run] == ["007"]


def test_two_experts_sheets_merge_unless_they_disagree(golden):
    edits = {"a.csv": [{"review": "approved"}, {}], "b.csv": [{}, {"reference": "Never."}]}
    edits["c.csv"] = [{"review": "rejected"}, {}]
    for name, changes in edits.items():
        dataset("review", "golden", "--out", name)
        edit_sheet(name, *changes)
    dataset("review", "golden", "--from", "a.csv")
    dataset("review", "golden", "--from", "b.csv")
    assert "c.csv, row 2: someone else" in dataset("review", "golden", "--from", "c.csv", status=2)
    assert exported() == [ROWS[0] | {"review": "approved"}, ROWS[1] | {"reference": "Never."}]


def test_an_id_that_a_spreadsheet_has_retyped_is_caught(golden):
    dataset("review", "golden", "--out", "a.csv")
    edit_sheet("a.csv", {"id": "7"}, {})
    assert 'no row with the id "7"' in dataset("review", "golden", "--from", "a.csv", status=2)


def test_edits_side_by_side_lose_nothing(any_store):
    datasets = Datasets(any_store)
    rows = [ragauge.Sample(id=str(number), question="Why?") for number in range(6)]
    datasets.save("set", rows)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda row: datasets.edit("set", row.id, {"review": "approved"}), rows))
    assert {row.review for row in datasets.samples(datasets.find("set@7"))} == {"approved"}
    with pytest.raises(EditConflict):
        datasets.edit("set", "0", {"review": "rejected"}, seen=row_digest(rows[0]))


def test_failing_rows_are_added_for_review_and_their_answers_are_not_gold(golden):
    rows = [
        {"question": "Is fuel sold?", "reference": "Yes", "answer": "No"},
        {"question": "Is ice sold?", "reference": "Yes", "answer": "Yes"},
    ]
    ragauge.evaluate(rows, ["exact_match"], name="nightly")
    dataset("add", "--from-run", "nightly", "--name", "golden")
    (added,) = exported()[2:]
    assert (added["question"], added["review"]) == ("Is fuel sold?", "unreviewed")
    assert "answer" not in added and added["observed_answer"] == "No"
    assert "Nothing changed" in dataset("add", "--from-run", "nightly", "--name", "golden")


def test_a_traces_question_is_added(golden):
    run = ragauge.evaluate(
        [{"question": "Is gas sold?"}], [ragauge.Regex("No")], target=lambda _: "No"
    )
    dataset("add", "--from-trace", run.rows[0].target_call.trace_id, "--name", "golden")
    assert exported()[2]["question"] == "Is gas sold?"
    assert "no trace" in dataset("add", "--from-trace", "abc", "--name", "golden", status=2)


def test_check_finds_duplicates_gaps_and_stale_gold(write_jsonl):
    Path("fees.md").write_text("A berth costs\n5 euros.")
    Path("locks.md").write_text("The lock is shut.")
    rows = [
        {"question": "What does a berth cost?", "reference_contexts": ["A berth costs 5 euros."]},
        {"question": "what does the berth cost", "reference_contexts": ["A berth costs 4 euros."]},
        {"question": "Who won the race?", "answerable": False, "review": "approved"},
        {"question": "What does a berth cost?", "review": "rejected"},
    ]
    cells = zip("abcd", rows, ["owner", "owner", "clerk", "clerk"], "xxyy", strict=True)
    path = write_jsonl({"id": i, **row, "persona": p, "scenario": s} for i, row, p, s in cells)
    found = dataset("check", path, "--docs", "*.md", "--json", "--strict", status=1)
    assert [found[key] for key in ("rows", "rejected", "approved", "adversarial")] == [3, 1, 1, 1]
    assert found["duplicates"] == [["a", "b"]]
    assert (found["matrix"]["filled"], found["matrix"]["cells"]) == (2, 4)
    assert found["documents"]["uncovered"] == ["locks.md"]
    assert [stale["id"] for stale in found["documents"]["stale_gold"]] == ["b"]
    assert "too few even for development" in dataset("check", path)


def test_a_larger_set_reaches_a_later_stage_and_detects_less(write_jsonl):
    small, large = (
        dataset("check", write_jsonl({"question": f"Berth {n}?"} for n in range(size)), "--json")
        for size in (50, 200)
    )
    assert (small["stage"], large["stage"]) == ("staging", "production")
    assert large["margin"] == pytest.approx(1.96 * (0.8 * 0.2 / 200) ** 0.5, abs=0.005)
    assert large["detectable"] < 0.6 * small["detectable"]
