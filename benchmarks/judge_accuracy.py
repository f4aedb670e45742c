"""The local judge against people's labels, through the command line, with default settings.

    python benchmarks/judge_accuracy.py DATA RESULTS [SET…]

Results files stay in RESULTS, and one that is already there is not made again. The judge is given
the sample's fields alone. Intervals are 95%, from resampling groups.
"""

import argparse
import json
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score

FIELDS = ("question", "history", "contexts", "answer", "reference")
RESAMPLES = 300
SHORT_ANSWER = 100
"""Words."""


def read(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def run_eval(samples, metrics, results):
    arguments = [samples, "-m", ",".join(metrics), "--out", results]
    subprocess.run([sys.executable, "-m", "ragauge", "eval", *arguments], stdout=sys.stderr)


def judge(name, rows, metrics, folder):
    """Adds `scores` to each row."""
    samples, results = folder / f"{name}-samples.jsonl", folder / f"{name}.jsonl"
    if not results.exists():
        kept = (*FIELDS, "label", "group")
        records = ({key: row[key] for key in kept if key in row} for row in rows)
        samples.write_text("".join(json.dumps(record) + "\n" for record in records))
        run_eval(samples, metrics, results)
    return [row | {"scores": got["scores"]} for row, got in zip(rows, read(results), strict=True)]


def column(metric, part="value", if_skipped=1.0):
    """An answer that asserts nothing has made nothing up, so a skipped row counts as faithful."""
    return lambda row: row["scores"][metric].get(
        part, row["scores"][metric].get("value", if_skipped)
    )


def report(title, rows, predict, measure):
    labels, values = np.array([r["label"] for r in rows]), np.array([predict(r) for r in rows])
    groups = defaultdict(list)
    for position, row in enumerate(rows):
        groups[row.get("group", position)].append(position)
    chance, members = random.Random(0), list(groups.values())
    draws = (np.concatenate(chance.choices(members, k=len(members))) for _ in range(RESAMPLES))
    low, high = np.percentile([measure(labels[d], values[d]) for d in draws], [2.5, 97.5])
    print(f"{title}: {measure(labels, values):.3f} ({low:.3f} to {high:.3f}), {len(rows)} rows")


def accuracy(labels, values):
    return np.mean(labels == values)


def f1_on_faults(labels, values):
    return f1_score(1 - labels, 1 - values)


def calibration_error(labels, chances):
    bins = np.minimum(chances * 10, 9).astype(int)
    return np.abs(np.bincount(bins, chances - labels)).sum() / len(labels)


def grounding(name, data, folder):
    rows = read(data / f"faithfulness/test/{name}.jsonl")
    rows, chance = (
        judge(name, rows, ["faithfulness", "grounded"], folder),
        column("grounded", "probability"),
    )
    scored = [row for row in rows if row["scores"]["faithfulness"]["status"] == "scored"]
    for title, part in (("rows with claims", scored), ("all rows", rows)):
        report(
            f"{name}, AUROC of faithfulness, {title}", part, column("faithfulness"), roc_auc_score
        )
    report(f"{name}, AUROC of grounded's probability", rows, chance, roc_auc_score)
    report(f"{name}, F1 of grounded", rows, column("grounded"), f1_on_faults)
    report(f"{name}, F1 of flagging everything", rows, lambda _: 0, f1_on_faults)
    if name != "ragtruth":
        return
    for task in sorted({row["task"] for row in rows}):
        report(
            f"{name} {task}, AUROC", [r for r in rows if r["task"] == task], chance, roc_auc_score
        )
    report(f"{name}, calibration error", rows, chance, calibration_error)
    for size, is_short in (("short", True), ("long", False)):
        part = [row for row in rows if (len(row["answer"].split()) < SHORT_ANSWER) == is_short]
        report(f"{name}, calibration error, {size} answers", part, chance, calibration_error)


def correctness(name, data, folder):
    rows = judge(name, read(data / f"correctness/test/{name}.jsonl"), ["correct"], folder)
    report(f"{name}, accuracy of correct", rows, column("correct", if_skipped=0), accuracy)
    report(f"{name}, accuracy of flagging everything", rows, lambda _: 0, accuracy)


def relevance(name, data, folder):
    rows = judge(name, read(data / f"relevance/test/{name}.jsonl"), ["context_relevance"], folder)

    def chance(row):
        return row["scores"]["context_relevance"]["chunks"][0]["probability"]

    report(f"{name}, AUROC of chunk relevance", rows, chance, roc_auc_score)


def preference(name, data, folder):
    pairs = read(data / f"pairwise/{name}.jsonl")
    answers = [pair | {"answer": pair[side]} for pair in pairs for side in ("answer_a", "answer_b")]
    values = list(
        map(
            column("answer_correctness", if_skipped=0),
            judge(name, answers, ["answer_correctness"], folder),
        )
    )
    rows = [
        {"label": np.mean(pair["human"]["overall"]), "difference": second - first}
        for pair, first, second in zip(pairs, values[::2], values[1::2], strict=True)
    ]
    report(
        f"{name}, Spearman", rows, lambda row: row["difference"], lambda a, b: spearmanr(a, b)[0]
    )


SETS = {
    **dict.fromkeys(["mtrag", "ragtruth", "qags"], grounding),
    **dict.fromkeys(["nq301", "financebench"], correctness),
    "wikiqa": relevance,
    "ragchecker": preference,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    for name in options.sets:
        SETS[name](name, options.data, options.results)


if __name__ == "__main__":
    main()
