import asyncio
import json
import subprocess
import sys

import pandas
import pytest

import ragauge

RANKED = [
    {"id": "a", "retrieved_ids": ["x", "y"], "relevant_ids": ["x"], "team": "red"},
    {"id": "b", "retrieved_ids": ["x", "y"], "relevant_ids": ["y"], "team": "blue"},
    {"id": "c", "retrieved_ids": ["x"], "team": "blue"},
]


def test_the_defaults_are_those_that_the_columns_allow(any_store):
    run = ragauge.evaluate(RANKED)
    assert list(run.summary) == ["hit_rate@5", "precision@3", "recall@5", "mrr", "ndcg@5"]
    mrr = run.summary["mrr"]
    assert (mrr.mean, mrr.scored, mrr.skipped, mrr.failed) == (0.75, 2, 1, 0)
    assert mrr.low < 0.75 < mrr.high
    assert run.outcome.ceilings["precision@3"] == pytest.approx(1 / 3)
    assert [row.sample.id for row in ragauge.load_run(run.id)] == ["a", "b", "c"]


def test_a_named_metric_without_its_column_is_an_error():
    with pytest.raises(ragauge.InputError, match='"faithfulness" needs answer and contexts'):
        ragauge.evaluate(RANKED, metrics=["faithfulness"])


def test_a_name_finds_the_newest_finished_run():
    ragauge.evaluate(RANKED, name="nightly")
    newest = ragauge.evaluate(RANKED[:1], name="nightly")
    assert ragauge.load_run("nightly").id == newest.id


def test_a_results_file_gives_the_same_summary():
    run = ragauge.evaluate(RANKED, out="results.jsonl")
    assert ragauge.load_run("results.jsonl").summary == run.summary


def test_dataframes_go_in_and_come_out():
    frame = ragauge.evaluate(pandas.DataFrame(RANKED), "mrr").to_pandas()
    assert frame["mrr"].tolist()[:2] == [1, 0.5]
    assert frame["team"].tolist() == ["red", "blue", "blue"]


def test_the_sync_calls_work_inside_a_running_loop():
    async def notebook():
        inline = ragauge.score(RANKED[1], metrics="mrr")["mrr"].value
        awaited = await ragauge.aevaluate(RANKED, "mrr")
        return inline, ragauge.evaluate(RANKED, "mrr").summary == awaited.summary

    assert asyncio.run(notebook()) == (0.5, True)


def test_an_inline_score_stores_nothing(tmp_path):
    assert ragauge.score(answer="Oslo", reference="oslo", metrics="exact_match")[
        "exact_match"
    ].value
    assert not list(tmp_path.iterdir())


def test_rows_keep_their_order_however_they_finish():
    async def slow_first(sample):
        await asyncio.sleep(0.05 if sample.id == "0" else 0)
        return int(sample.id) / 100

    run = ragauge.evaluate([{"id": n, "answer": "x"} for n in range(50)], slow_first)
    assert [row.value("slow_first") for row in run] == [n / 100 for n in range(50)]


def test_references_that_copy_the_contexts_are_not_scored_against_them():
    rows = [{"contexts": [text], "reference": text, "answer": text} for text in ("Tea.", "Ice.")]
    summary = ragauge.evaluate(rows, ["context_recall", "exact_match"]).summary
    assert (summary["context_recall"].skipped, summary["exact_match"].mean) == (2, 1)


def test_a_requirement_brings_its_metric_along():
    run = ragauge.evaluate(RANKED, "mrr", require="hit_rate@1>=0.9")
    assert (run.summary["hit_rate@1"].mean, run.gate.verdict, run.exit_status) == (0.5, "fail", 1)


def test_two_processes_share_a_new_store(write_jsonl):
    path = write_jsonl([{**RANKED[0], "id": n} for n in range(3000)])
    command = [sys.executable, "-m", "ragauge", "eval", path, "--json"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    ids = [json.loads(process.communicate()[0])["run"] for process in both]
    assert [len(ragauge.load_run(each).rows) for each in ids] == [3000, 3000]


def test_rank_and_rule_metrics_load_no_judge_and_no_model_library(write_jsonl):
    row = {"answer": "A", "reference": "a", "retrieved_ids": ["d"], "relevant_ids": ["d"]}
    code = (
        "import sys, ragauge; "
        "ragauge.evaluate(sys.argv[1], ['mrr', 'exact_match'], require='mrr>=1'); "
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, write_jsonl([row])], text=True)
    heavy = {"onnxruntime", "tokenizers", "huggingface_hub", "torch", "ragauge.judges.local"}
    assert not heavy & set(loaded.split())
