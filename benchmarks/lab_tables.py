"""The lab on public data, with no key.

    python benchmarks/lab_tables.py DATA filings --model hf:google/flan-t5-base --retrieval-only
    python benchmarks/lab_tables.py DATA cranfield

Options after the collection's name go to `ragauge lab`. On Cranfield, pytrec_eval then scores
the rankings that the lab wrote, and any figure that differs ends the script with an error.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import pytrec_eval

TREC_NAMES = {"ndcg@10": "ndcg_cut_10", "recall@10": "recall_10", "mrr": "recip_rank"}
TREC_NAMES |= {"precision@10": "P_10", "map": "map", "hit_rate@10": "success_10"}


def write_jsonl(path: Path, rows) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_qrels(data: Path) -> dict[str, dict[str, int]]:
    qrels = defaultdict(dict)
    for line in (data / "cranfield/qrels.txt").read_text().splitlines():
        query, _, document, grade = line.split()
        qrels[query][document] = int(grade)
    return qrels


def filings(data: Path, work: Path) -> list:
    """Without the rows' `group`: six documents are too few for an interval over documents."""
    rows = [row | {"group": None} for row in read_jsonl(data / "filings/questions.jsonl")]
    return [*sorted(data.glob("filings/*.pdf")), "--dataset", write_jsonl(work / "q.jsonl", rows)]


def hotpotqa(data: Path, work: Path) -> list:
    """All the questions' paragraphs make one corpus. A question's gold is its two paragraphs."""
    rows = json.loads((data / "qa/hotpotqa_100.json").read_text())
    texts = {title: "".join(sentences) for row in rows for title, sentences in row["context"]}
    corpus = ({"id": title, "text": f"{title}\n{text}"} for title, text in texts.items())
    questions = (
        {
            "id": row["_id"],
            "question": row["question"],
            "reference": row["answer"],
            "relevant_ids": sorted({title for title, _ in row["supporting_facts"]}),
        }
        for row in rows
    )
    corpus_file = write_jsonl(work / "corpus.jsonl", corpus)
    return [corpus_file, "--dataset", write_jsonl(work / "q.jsonl", questions)]


def cranfield(data: Path, work: Path) -> list:
    qrels = read_qrels(data)
    questions = (
        {"id": row["id"], "question": row["text"], "relevant_ids": qrels[row["id"]]}
        for row in read_jsonl(data / "cranfield/queries.jsonl")
    )
    dataset = write_jsonl(work / "q.jsonl", questions)
    measures = ["-k", "10", "-m", ",".join(TREC_NAMES), "--rankings", work]
    return [data / "cranfield/corpus.jsonl", "--dataset", dataset, *measures]


def largest_gap(run: dict, rankings: Path, qrels: dict) -> float:
    with rankings.open() as lines:
        ranked = pytrec_eval.parse_run(lines)
    scores = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(ranked)
    rows = run["rows"]  # a query that found nothing counts as 0
    return max(
        abs(run["metrics"][ours]["mean"] - sum(row[theirs] for row in scores.values()) / rows)
        for ours, theirs in TREC_NAMES.items()
    )


def main(data: Path, collection: str, options: list[str]) -> None:
    prepare = {"filings": filings, "hotpotqa": hotpotqa, "cranfield": cranfield}[collection]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        arguments = [*prepare(data, work), "--out", work / "lab.json", *options]
        subprocess.run([sys.executable, "-m", "ragauge", "lab", *arguments], check=True)
        if collection != "cranfield":
            return
        for run in json.loads((work / "lab.json").read_text())["runs"]:
            name = run["info"]["name"]
            gap = largest_gap(run, work / f"{name}.trec", read_qrels(data))
            print(f"{name}: the largest difference from pytrec_eval is {gap:.1e}")
            if gap > 1e-9:
                sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
