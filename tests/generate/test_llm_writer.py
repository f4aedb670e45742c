"""The pipeline around an LLM. The stand-in writes nonsense: quality is measured in benchmarks."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import ragauge
from ragauge.datasets.reading import open_data
from ragauge.example import FOLDER
from tests.generate.made import script
from tests.llm.stand_in import StandIn, batch_replies, error

HANDBOOK = FOLDER / "handbook"
MODEL = "openai:gpt-4o-mini"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test")


def generate(n, reply=None, **options):
    with StandIn(reply or script()) as server:
        made = ragauge.generate_testset(HANDBOOK, n, model=MODEL, base_url=server.url, **options)
    return made, server.calls


def column(rows, name):
    return Counter(row.metadata[name] for row in rows)


def test_the_count_and_the_mix_are_delivered_in_under_two_requests_a_question():
    mix = {"keyphrase": 3, "headline": 3, "multi-hop": 2, "out-of-context": 1, "ambiguous": 1}
    made, calls = generate(10, mix=mix)
    assert column(made, "scenario") == {
        "single_hop_keyphrase": 3,
        "single_hop_headline": 3,
        "multi_hop": 2,
        "out_of_context": 1,
        "ambiguous": 1,
    }
    assert made.usage.requests == len(calls) <= 20
    assert len(column(made, "source").keys() - {None}) == 5
    for row in made:
        scenario = row.metadata["scenario"]
        assert (row.review, row.metadata["persona"]) == ("unreviewed", "skipper")
        assert row.answerable == bool(row.reference_contexts) == (scenario != "out_of_context")
        assert len(row.references) == (2 if scenario == "ambiguous" else 1)
        for quote in row.reference_contexts or ():
            assert quote in (HANDBOOK / quote.source).read_text()


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet"])
def test_rows_come_back_from_any_file_fit_to_score(suffix):
    def agree(case):
        return {
            "excerpts": [{"name": each["name"], "answers": "same"} for each in case["excerpts"]]
        }

    made, _ = generate(4, script(check=agree), mix={"keyphrase": 1})
    made.save(f"set.{suffix}")
    assert [row.id for row in open_data(f"set.{suffix}")] == [row.id for row in made]
    elsewhere = {row.question: row.metadata["equivalent_contexts"][0]["text"] for row in made}
    run = ragauge.evaluate(f"set.{suffix}", ["recall@1"], target=lambda asked: [elsewhere[asked]])
    assert run.summary["recall@1"].mean == 1


def test_a_second_run_is_served_from_the_cache():
    with StandIn(script()) as server:
        options = {"model": MODEL, "base_url": server.url}
        first, second = (ragauge.generate_testset(HANDBOOK, 5, **options) for _ in range(2))
    assert first.rows == second.rows and second.usage.requests == 0


def test_personas_and_features_come_from_the_config():
    Path("ragauge.toml").write_text(
        '[personas]\nowner = "Pays."\nclerk = "Books."\n'
        '[features]\nlookup = { tool = "retrieve" }\n"web search" = { tool = "web" }'
    )
    made, _ = generate(6, mix={"single-hop": 2, "out-of-context": 1})
    assert column(made, "persona").keys() == {"owner", "clerk"}
    assert {(row.answerable, row.metadata["feature"], row.expected_tools) for row in made} == {
        (True, "lookup", ("retrieve",)),
        (False, "web search", ("web",)),
    }


def test_keywords_steer_the_topics():
    made, _ = generate(1, mix={"keyphrase": 1}, keywords=["backups", "zeppelin"])
    assert column(made, "source") == {"security.md": 1}
    assert made.notes == ['The keyword "zeppelin" is in none of the documents.']


def test_extending_keeps_reviews_and_repeats_nothing():
    pilot, _ = generate(4, mix={"headline": 1})
    reviewed = [replace(row, review="rejected") for row in pilot]
    grown, _ = generate(6, mix={"headline": 1}, extend=reviewed)
    assert [(row.id, row.review) for row in grown][:4] == [(row.id, "rejected") for row in pilot]
    assert len({row.question for row in grown}) == len({row.id for row in grown}) == 10


@pytest.mark.parametrize(
    ("amended", "reason"),
    [
        ({"check": lambda _: {"supported": False}}, "its passages do not support the reference"),
        ({"check": lambda _: {"excerpts": []}}, "the model gave no verdict"),
        ({"write": lambda _: {"evidence": [999]}}, "cites a sentence that does not exist"),
        ({"write": lambda _: {"question": "What is in this passage?"}}, "does not stand alone"),
    ],
)
def test_a_shortfall_is_explained_and_its_cost_is_bounded(amended, reason):
    made, calls = generate(6, script(**amended), mix={"keyphrase": 1})
    outcome = made.scenarios["single_hop_keyphrase"]
    assert not made.rows and outcome.shortfall and next(iter(outcome.rejected)) == reason
    assert len(calls) <= 16


def test_a_refused_key_is_an_error():
    with pytest.raises(ragauge.ModelError):
        generate(3, lambda call: error(401, "bad key"))


def test_an_llm_can_find_the_graphs_terms():
    generate(0, extractor="llm", graph="graph.json")
    nodes = json.loads(Path("graph.json").read_text())["nodes"]
    assert {phrase for node in nodes for phrase in node["keyphrases"]} == {"plan"}


def test_a_dry_run_calls_nothing_and_comes_near_the_real_count():
    estimate, calls = generate(10, dry_run=True)
    assert not calls and estimate.usage.cost > 0
    assert estimate.usage.requests == pytest.approx(len(generate(10)[1]), rel=0.35)


def test_batch_files_give_the_rows_that_live_requests_do():
    live, _ = generate(5)
    options = {"model": MODEL, "batch_out": Path("requests.jsonl"), "store": "other"}
    for _ in range(8):
        try:
            batched = ragauge.generate_testset(HANDBOOK, 5, **options)
            break
        except ragauge.RunStopped:
            options["batch_in"] = batch_replies(options["batch_out"], Path("in.jsonl"), script())
    assert batched.rows == live.rows


def test_the_command_saves_a_dataset_and_guards_reviewed_rows(cli):
    with StandIn(script()) as server:
        command = ["generate", HANDBOOK, "-n", 3, "--model", MODEL, "--base-url", server.url]
        done = cli(*command, "--out", "set.jsonl", "--name", "golden", "--json")
        assert json.loads(done.stdout)["saved"] == ["set.jsonl", "golden@1"]
        reviewed = Path("set.jsonl").read_text().replace("unreviewed", "approved")
        Path("set.jsonl").write_text(reviewed)
        cli("dataset", "add", "set.jsonl", "--name", "golden")
        for place in (["--out", "set.jsonl"], ["--name", "golden"]):
            refused = cli(*command, *place)
            assert refused.returncode == 2 and f"--extend {place[1]}" in refused.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "hf:google/flan-t5-base"),
        ({"model": MODEL, "mix": {"multihop": 1}}, 'Did you mean "multi_hop"'),
        ({"model": MODEL, "mix": {"headline": "half"}}, "give a number"),
        ({"model": MODEL, "graph": "graph.png"}, "graphml"),
        ({"model": MODEL, "personas": [{"nam": "x"}]}, "name, description"),
        ({"model": "hf:x", "dry_run": True}, "are for --model PROVIDER:MODEL"),
    ],
)
def test_bad_requests_say_what_to_do(options, message):
    with pytest.raises(ragauge.InputError, match=message):
        ragauge.generate_testset(HANDBOOK, 5, **options)
