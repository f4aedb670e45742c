import json
import math
import random
import re
from pathlib import Path

import pytest
import pytrec_eval

from ragauge import InputError, Sample
from ragauge.metrics.rank import rank_metric
from ragauge.runs.trec import rank_run

IN_TREC_EVAL = {
    "precision@5": "P_5",
    "precision@100": "P_100",
    "recall@5": "recall_5",
    "hit_rate@1": "success_1",
    "hit_rate@5": "success_5",
    "ndcg@5": "ndcg_cut_5",
    "ndcg": "ndcg",
    "mrr": "recip_rank",
    "map": "map",
}
PASSAGE = "Refunds go to the original payment method and take five to seven working days to arrive."


def value(name, **fields):
    return rank_metric(name).score(Sample(**fields)).value


def write(name, text):
    Path(name).write_text(text)
    return Path(name)


@pytest.mark.parametrize("seed", range(10))
def test_files_and_rows_agree_with_pytrec_eval(seed):
    chance, documents = random.Random(seed), [f"d{'x' * (n % 11)}{n}" for n in range(40)]
    qrels, run = {}, {}
    for query in map(str, range(25)):
        judged = chance.sample(documents, chance.randint(1, 12))
        qrels[query] = {document: chance.randint(0, 3) for document in judged}
        found = chance.sample(documents, chance.randint(1, 30))
        run[query] = {document: chance.randint(-3, 9) / 2 for document in found}
    lines = [f"{q} Q0 {d} 0 {score} x\n" for q in run for d, score in run[q].items()]
    chance.shuffle(lines)
    judgments = "".join(f"{q} 0 {d} {grade}\n" for q in qrels for d, grade in qrels[q].items())

    expected = pytrec_eval.RelevanceEvaluator(qrels, set(IN_TREC_EVAL.values())).evaluate(run)
    rows = list(rank_run(write("qrels", judgments), write("run", "".join(lines)), IN_TREC_EVAL))
    assert len(rows) == 25
    for row in rows:
        query = row.sample.id
        ranked = sorted(run[query], key=lambda d: (run[query][d], d), reverse=True)
        for ours, theirs in IN_TREC_EVAL.items():
            wanted = pytest.approx(expected[query][theirs])
            assert row.value(ours) == wanted
            assert value(ours, retrieved_ids=ranked, relevant_ids=qrels[query]) == wanted


def test_a_judged_query_that_the_run_lacks_scores_0():
    run = rank_run(write("qrels", "1 0 a 1\n2 0 b 1\n"), write("run", "1 Q0 a 1 2 x\n"), ["mrr"])
    assert run.summary["mrr"].mean == 0.5


def test_a_broken_line_is_named():
    with pytest.raises(InputError, match="run, line 2"):
        rank_run(write("qrels", "1 0 a 1\n"), write("run", "1 Q0 a 1 2 x\n1 Q0 b 2 high x\n"), [])


def test_a_repeated_id_is_found_once():
    row = {"retrieved_ids": ["x", "a", "a"], "relevant_ids": ["a", "b"]}
    assert value("precision@3", **row) == pytest.approx(1 / 3)
    assert value("ndcg@3", **row) == pytest.approx(1 / (math.log2(3) + 1))


@pytest.mark.parametrize(
    ("chunk", "is_hit"),
    [
        (f"Returns. {PASSAGE.upper()} Ask us.", 1),
        (PASSAGE.replace("payment ", "pay-\nment\n"), 1),
        ("We are sorry. Refunds go to the original payment method and take five", 1),
        ("Refunds", 0),
        ("Deliveries are made by courier and take five to seven working days.", 0),
    ],
)
def test_gold_passages_survive_rechunking(chunk, is_hit):
    assert value("hit_rate@1", contexts=[chunk], reference_contexts=[PASSAGE]) == is_hit


def test_empty_cases():
    assert value("mrr", contexts=[], reference_contexts=[PASSAGE]) == 0
    assert value("mrr", retrieved_ids=["a"]) is None
    assert value("mrr", retrieved_ids=["a"], relevant_ids=["a"], answerable=False) is None


@pytest.mark.public_data
def test_trec_evals_own_cases(public_data):
    folder, compared = public_data / "trec", 0
    for case in json.loads((folder / "cases.json").read_text()):
        flags = {key: int(n) for key, n in re.findall(r"-([lM])(\d+)", case["options"])}
        files = folder / case["qrels"], folder / case["run"]
        run = rank_run(*files, IN_TREC_EVAL, level=flags.get("l", 1), depth=flags.get("M"))
        lines = map(str.split, (folder / case["expected"]).read_text().splitlines())
        means = {line[0]: line[2] for line in lines if line[1] == "all"}
        for ours, theirs in IN_TREC_EVAL.items():
            if theirs in means:
                assert f"{run.summary[ours].mean:.4f}" == means[theirs], (case, ours)
                compared += 1
    assert compared > 50
