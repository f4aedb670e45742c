"""The lab on the real embedder and reranker, over a few sentences."""

import json
from pathlib import Path

import pytest
import pytrec_eval
from click.testing import CliRunner

import ragauge
from ragauge.cli.main import main
from ragauge.models.embedder import Embedder
from tests.llm.stand_in import Http, StandIn, error

CORPUS = {
    "light": "The Skerry lighthouse was designed by Mara Velden.",
    "velden": "Mara Velden grew up in Tromsø, among fishermen.",
    "fuel": "Diesel is sold at the north pier. The pump closes at dusk. Cards are taken there.",
    "code": "Fault QX7731 means that the bilge sensor is wet.",
    "beacon": "A beacon on a reef was built by an unknown engineer.",
    "tower": "Coastal towers guide ships with a lamp.",
    "plans": "An architect drew the plans for the harbour light.",
}
QUESTIONS = [
    {"id": "1", "question": "Where can I buy fuel?", "relevant_ids": {"fuel": 2, "code": 0}},
    {
        "id": "2",
        "question": "Who designed the Skerry lighthouse, and where are they from?",
        "relevant_ids": {"light": 2, "velden": 1},
    },
]
LLM = "openai:gpt-4o-mini"


@pytest.fixture
def lab(write_jsonl, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    corpus = write_jsonl(({"id": key, "text": text} for key, text in CORPUS.items()), "docs.jsonl")

    def run(options, questions=QUESTIONS, status=0):
        given = ["lab", str(corpus), "--dataset", str(write_jsonl(questions)), *options.split()]
        result = CliRunner().invoke(main, given)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in options else " ".join(result.output.split())

    return run


def retrieved(name):
    return [[chunk.id for chunk in row.sample.contexts] for row in ragauge.load_run(name)]


def test_with_no_model_it_compares_retrieval_and_names_what_it_left_out(lab):
    shown = lab("--out lab.html --out lab.json")
    assert "Left out for lack of a model: hyde, crag." in shown
    assert "No recommendation" in shown and "No recommendation" in Path("lab.html").read_text()
    runs = json.loads(Path("lab.json").read_text())["runs"]
    names = [run["info"]["name"] for run in runs]
    assert names == ["naive", "rerank", "graph", "hybrid", "parent_child"]
    assert all(retrieved(name)[0][0] == "fuel" for name in names)
    assert all(run["target"]["cost"] == 0 and run["target"]["latency"]["p50"] for run in runs)


def test_its_figures_are_pytrec_evals_on_its_rankings_though_documents_are_cut(lab):
    names = {"ndcg@3": "ndcg_cut_3", "precision@3": "P_3", "map": "map"}
    options = f"--strategy naive,hybrid --chunk-size 50 -k 3 -m {','.join(names)} --rankings out"
    qrels = {row["id"]: row["relevant_ids"] for row in QUESTIONS}
    for run in lab(f"{options} --json")["runs"]:
        ranked = pytrec_eval.parse_run(
            Path(f"out/{run['info']['name']}.trec").read_text().splitlines()
        )
        scores = pytrec_eval.RelevanceEvaluator(qrels, set(names.values())).evaluate(ranked)
        for ours, theirs in names.items():
            expected = sum(row[theirs] for row in scores.values()) / 2
            assert run["metrics"][ours]["mean"] == pytest.approx(expected) and expected


def test_the_graph_reaches_a_second_hop_that_vectors_miss(lab):
    lab("--strategy naive,graph -k 3")
    assert "velden" not in retrieved("naive")[1] and "velden" in retrieved("graph")[1]


def test_a_sweep_names_its_runs_and_embeds_each_text_once(lab, monkeypatch):
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(
        Embedder, "embed", lambda m, texts: embedded.extend(texts) or embed(m, texts)
    )
    runs = lab("--strategy naive --chunk-size 500,60 -k 1,2 --name s --json")["runs"]
    names = [run["info"]["name"] for run in runs]
    assert names == [f"s-naive-size{size}-k{k}" for size in (500, 60) for k in (1, 2)]
    assert [len(retrieved(name)[0]) for name in names] == [1, 2, 1, 2]
    assert embedded.count(CORPUS["light"]) == 1


def test_a_strategy_of_ones_own_and_a_difference_that_is_real(lab):
    Path("backwards.py").write_text(
        "from ragauge.lab.strategies import naive\n"
        "async def build(kit):\n"
        "    dense = await naive.build(kit)\n"
        "    async def retrieve(question):\n"
        "        return (await dense(question))[::-1]\n"
        "    return retrieve\n"
    )
    many = [QUESTIONS[0] | {"id": str(number)} for number in range(15)]
    options = "-k 2 -m mrr --strategy"
    assert "Recommendation: naive." in lab(f"{options} backwards.py:build,naive", many)
    advice = lab(f"{options} naive,backwards.py:build --json", many)["recommendation"]
    assert (advice["choice"], advice["worse"]) == (None, ["backwards"])
    few = lab(f"{options} backwards.py:build,naive --json", many[:3])
    assert few["recommendation"]["choice"] is None


def test_hyde_searches_with_the_models_passage_and_is_charged_for_it(lab):
    vague = [{"question": "What does that mean?", "relevant_ids": ["fuel"]}]
    with StandIn(lambda call: "Diesel is sold from a pump on the pier.") as server:
        options = f"--strategy naive,hyde -k 1 --model {LLM} --base-url {server.url}"
        naive, hyde = lab(f"{options} --retrieval-only --json", vague)["runs"]
    assert retrieved("hyde") == [["fuel"]] != retrieved("naive")
    assert naive["target"]["cost"] == 0 < hyde["target"]["cost"]


def test_crag_drops_the_bad_rewrites_and_declines(lab):
    questions = [
        {"question": "Where is diesel sold?", "reference": "At the north pier [1]."},
        {"question": "Who won the football cup?", "answerable": False},
    ]
    with StandIn(
        lambda call: "cup" if "Rewrite" in call.prompt else "At the north pier [1]."
    ) as server:
        lab(f"--strategy crag -m exact_match --model {LLM} --base-url {server.url}", questions)
    assert retrieved("crag") == [["fuel"], []]
    assert [call.user for call in server.calls if "Rewrite" in call.prompt] == [
        questions[1]["question"]
    ]
    answers = [row.sample.answer for row in ragauge.load_run("crag")]
    assert answers == ["At the north pier [1].", "I cannot find the answer in the documents."]


def test_crag_turns_to_the_users_search_with_no_model(lab):
    Path("outside.py").write_text(
        "def search(query):\n    return [{'id': 'web', 'text': 'Spain won the football cup.'}]"
    )
    questions = [{"question": "Who won the football cup?", "relevant_ids": ["web"]}]
    lab("--strategy crag --fallback outside.py:search", questions)
    assert retrieved("crag") == [["web"]]


def test_a_run_that_fails_says_why_and_gives_no_verdict(lab):
    with StandIn(lambda call: error(400, "flagged by the content filter")) as server:
        options = f"--strategy naive,hyde --retrieval-only --model {LLM} --base-url {server.url}"
        assert "hyde has failed scores" in lab(options, status=3)


def test_a_service_can_embed(lab):
    def embed(call):
        vectors = [
            [1, 0] if "uel" in text or "Diesel" in text else [0, 1] for text in call.body["input"]
        ]
        return Http(200, {"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]})

    with StandIn(embed) as server:
        shown = lab(
            f"--strategy naive --embedding-model openai:e --embedding-base-url {server.url}"
        )
    assert retrieved("naive")[0][0] == "fuel" and "Embeddings took" in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--strategy rernk", 'Did you mean "rerank"?'),
        ("--strategy hyde", "hyde cannot run without --model"),
        ("--strategy json:loads", "cannot be built"),
        ("--chunk-size big", "whole numbers"),
        ("--chunk-size 100 --chunk-overlap 90", "half the chunk size"),
        ("-k 0", "-k is from 1"),
        ("--vector-store pinecone", "qdrant, chroma or memory"),
        ("-m faithfulness", "name a --model"),
        ("--out lab.png", ".html"),
    ],
)
def test_bad_options_say_what_to_do(lab, options, message):
    assert message in lab(options, status=2)


@pytest.mark.integration
def test_a_keyless_model_answers_with_a_citation_and_is_judged(lab):
    questions = [{"question": "Who designed the Skerry lighthouse?", "reference": "Mara Velden"}]
    lab("--strategy naive,hyde -k 2 -m correct --model hf:google/flan-t5-base", questions)
    (row,) = ragauge.load_run("naive")
    assert (row.sample.answer, row.value("correct")) == ("Mara Velden [1]", 1)
