"""The local judge in German and Chinese, on MEMERAG and on rows made from XQuAD.

    python benchmarks/judge_languages.py DATA RESULTS

Each question gives a right row and a wrong one. The wrong row has the answer or the paragraph of
another question on the same article, so the labels follow from how the rows are made.
The judge runs in this process, with its refusals lifted: these figures are what decides them.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import judge_accuracy
from judge_accuracy import accuracy, column, grounding, judge, report

import ragauge
from ragauge.core.findings import Need
from ragauge.judges.local.languages import SERVED
from ragauge.text.sentences import split_sentences

QUESTIONS = 60


def items(path):
    """For each article, its paragraphs' first questions, with the sentence that answers each."""
    for article in json.loads(path.read_text(encoding="utf-8"))["data"]:
        found = []
        for paragraph in article["paragraphs"]:
            asked, text = paragraph["qas"][0], paragraph["context"]
            answer = asked["answers"][0]
            sentence = next(s for s in split_sentences(text) if s.end > answer["answer_start"])
            found.append((asked["question"], text, answer["text"], sentence.text))
        yield found


def rows_for(path):
    chance = random.Random(0)
    pairs = [chance.sample(found, 2) for found in items(path) for _ in range(2)]
    for group, (own, other) in enumerate(chance.sample(pairs, QUESTIONS)):
        question, text, answer, sentence = own
        for label, (_, passage, given, said) in ((1, own), (0, other)):
            row = {"group": group, "label": label, "question": question}
            swapped = sentence.replace(answer, given)
            yield "grounded", row | {"contexts": [text], "answer": swapped}
            yield "correct", row | {"reference": answer, "answer": swapped}
            yield "context_recall", row | {"contexts": [passage], "reference": sentence}
            yield "context_relevance", row | {"contexts": [passage]}
            yield "answerability", row | {"contexts": [passage]}
            yield "answer_relevance", row | {"answer": said}


def run_here(samples, metrics, results):
    with tempfile.TemporaryDirectory() as store:
        ragauge.evaluate(samples, metrics, out=results, store=store)


def main(data, folder):
    folder.mkdir(parents=True, exist_ok=True)
    SERVED.update(dict.fromkeys(SERVED, ~Need(0)))
    judge_accuracy.run_eval = run_here
    grounding("memerag_de", data, folder)
    for language in ("de", "zh"):
        made = list(rows_for(data / f"qa/xquad.{language}.json"))
        for metric in dict(made):
            rows = [row for name, row in made if name == metric]
            rows = judge(f"{language}-{metric}", rows, [metric], folder)
            value = column(metric, if_skipped=-1)
            report(
                f"{language}, accuracy of {metric}",
                rows,
                lambda row, value=value: round(value(row)),
                accuracy,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
