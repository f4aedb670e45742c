"""Small runs with fixed verdicts, for testing how they are shown."""

from datetime import UTC, datetime
from itertools import count

from msgspec.structs import replace

from ragauge.core.findings import Claim, Evidence
from ragauge.core.results import DatasetInfo, JudgeInfo, MetricInfo, Result, RunInfo
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.runs.loading import load_run
from ragauge.runs.summary import Summariser
from ragauge.store.runs import RunRecords

HOSTILE = '<script>alert(1)</script><img src=x onerror="alert(1)"> [red]x[/bad] \x1b[2J {{ 7*7 }}'
CHUNK = "🚤🚤 Berths are let by the month. 泊位每月收费二十九美元。 The office shuts at five."
_numbers = count(1)


def claim(text, words, verdict, evidence=None, chunk=CHUNK, context=0):
    start = text.index(words)
    found = evidence and (
        Evidence(context, chunk.index(evidence), chunk.index(evidence) + len(evidence)),
    )
    return Claim(
        words, start, start + len(words), verdict, 0.9 if verdict == "supported" else 0.1, found
    )


def judged(id, question, sentences, cause=None, **fields):
    """`sentences` are the answer's, each as (words, verdict, the evidence's words in `CHUNK`)."""
    answer = " ".join(words for words, *_ in sentences)
    claims = tuple(claim(answer, *sentence) for sentence in sentences)
    share = sum(each.supported for each in claims) / len(claims)
    sample = Sample(id=id, question=question, answer=answer, **{"contexts": [CHUNK], **fields})
    scores = {
        "faithfulness": Score.of(share, "counted", claims=claims),
        "grounded": Score.of(share == 1, probability=0.2 + 0.7 * share),
    }
    return Result(sample, scores, cause)


def faithful(id, **fields):
    sentence = ("Berths are let monthly.", "supported", "Berths are let by the month.")
    return judged(id, f"How is berth {id} let?", [sentence], **fields)


def inventing(id, **fields):
    sentences = [
        ("👩‍👩‍👧 每月二十九美元。", "supported", "泊位每月收费二十九美元。"),
        ("Fuel is free.", "unsupported", None),
        ("The office shuts at nine.", "contradicted", "The office shuts at five."),
    ]
    return judged(id, f"What does berth {id} cost?", sentences, "invented", **fields)


def hostile(id="q<b>"):
    sample = {
        "contexts": [CHUNK, HOSTILE],
        "reference": HOSTILE,
        "metadata": {HOSTILE[:25]: HOSTILE[:60]},
    }
    return judged(id, HOSTILE, [(HOSTILE, "unsupported", None)], "invented", **sample)


def make_run(store, results, name="trial", batch=1000, status="finished", **outcome):
    names = dict.fromkeys(name for result in results for name in result.scores)
    info = RunInfo(
        id=f"run{next(_numbers)}",
        name=name,
        created=datetime(2025, 3, 1, 12, tzinfo=UTC),
        ragauge="0",
        dataset=DatasetInfo("rows.jsonl", "digest"),
        judge=JudgeInfo("local", "1"),
        metrics={name: MetricInfo("1", binary=name == "grounded", judged=True) for name in names},
    )
    records, summariser = RunRecords(store), Summariser(info.metrics, ())
    key = records.begin(info, info.id)
    for start in range(0, len(results), batch):
        records.add_results(key, start, results[start : start + batch])
    summariser.add(results)
    records.end(key, status, info, replace(summariser.outcome(), **outcome))
    return load_run(info.id, store)
