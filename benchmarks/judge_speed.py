"""Faithfulness on MTRAG with a cold cache, beside a CrossEncoder on every sentence × chunk.

    python benchmarks/judge_speed.py DATA [--every 40]

Needs sentence-transformers. Both judge the same rows, with the same model and cores, once it is
loaded. The baseline is too slow for the whole set, so every n-th row is taken.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from sentence_transformers import CrossEncoder

import ragauge
from ragauge.models.entailment import DEFAULT_MODEL
from ragauge.text.sentences import split_sentences


def timed(title, rows, work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{title}: {len(rows) / wall:.3f} rows a second, {cpu / len(rows):.2f} s of CPU a row")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=40)
    options = parser.parse_args()
    lines = (options.data / "faithfulness/test/mtrag.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines[:: options.every]]

    ragauge.score(answer="It is warm.", contexts=["It is hot."], metrics="faithfulness")
    with tempfile.TemporaryDirectory() as store:
        timed("ragauge", rows, lambda: ragauge.evaluate(rows, "faithfulness", store=store))
    model = CrossEncoder(DEFAULT_MODEL, model_kwargs={"dtype": "float32"})
    pairs = [
        (chunk if isinstance(chunk, str) else chunk["text"], sentence.text)
        for row in rows
        for sentence in split_sentences(row["answer"])
        for chunk in row["contexts"]
    ]
    pairs.sort(key=lambda pair: len("".join(pair)))  # spares it the padding
    timed("CrossEncoder", rows, lambda: model.predict(pairs, batch_size=8))


if __name__ == "__main__":
    main()
