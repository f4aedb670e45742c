"""How far an LLM judge agrees with people, through batch files, so that it sees no label.

    python benchmarks/llm_agreement.py ask   --data DIR --cases FILE --folder OUT
    python benchmarks/llm_agreement.py score --data DIR --cases FILE --folder OUT

`ask` writes `requests.jsonl` for a batch service, and the same prompts as `prompts-N.txt` for a
model that has no such service. `score` reads the service's `replies.jsonl`, or else makes that
file from `answers*.jsonl`, whose lines are {"id": ..., "reply": {...}}.
"""

import argparse
import asyncio
import json
import random
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from ragauge.core.cache import MemoryCache
from ragauge.core.errors import RunStopped
from ragauge.core.sample import Sample
from ragauge.judges.llm.judge import LlmJudge
from ragauge.metrics.catalogue import resolve_metrics
from ragauge.models.chat import LlmOptions
from ragauge.runs.scoring import Scorer
from ragauge.stats.intervals import Tally

SHOWN = ("question", "history", "contexts", "answer", "reference", "answerable")
PROMPTS_A_FILE = 16


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def draw(data: Path, count: int, seed: int) -> list[dict]:
    """Uniformly from all the faithfulness test rows together."""
    paths = sorted((data / "faithfulness" / "test").glob("*.jsonl"))
    rows = [{**row, "set": path.stem} for path in paths for row in read_lines(path)]
    return random.Random(seed).sample(rows, count)


async def judge_all(cases: list[dict], drawn: list[dict], spec: str, options: LlmOptions) -> list:
    judge = LlmJudge(spec, MemoryCache(), options)
    # Every case is asked for every metric, so that the asking gives nothing away.
    expected = sorted({name for case in cases for name in case["expect"]})
    results = []
    for rows, names in ((cases, expected), (drawn, ["grounded", "faithfulness"])):
        scorer = Scorer(resolve_metrics(names), judge)
        samples = [Sample(**{key: row[key] for key in SHOWN if key in row}) for row in rows]
        results.append([await scorer.score(sample) for sample in samples])
    with suppress(RunStopped):
        await judge.finish()
    return results


def write_prompts(folder: Path) -> None:
    requests = sorted(read_lines(folder / "requests.jsonl"), key=lambda line: line["custom_id"])
    for number, start in enumerate(range(0, len(requests), PROMPTS_A_FILE), 1):
        blocks = []
        for request in requests[start : start + PROMPTS_A_FILE]:
            system, user = (message["content"] for message in request["body"]["messages"])
            blocks.append(f"=====  id {request['custom_id']}\n{system}\n\n{user}\n")
        (folder / f"prompts-{number}.txt").write_text("\n".join(blocks), encoding="utf-8")
    print(f"{len(requests)} requests are in {folder}")


def replies_from_answers(folder: Path) -> None:
    lines = []
    for path in sorted(folder.glob("answers*.jsonl")):
        for answer in read_lines(path):
            message = {"role": "assistant", "content": json.dumps(answer["reply"])}
            body = {"choices": [{"message": message, "finish_reason": "stop"}]}
            lines.append(json.dumps({"custom_id": answer["id"], "response": {"body": body}}))
    if lines:
        (folder / "replies.jsonl").write_text("\n".join(lines) + "\n")


def report_cases(cases: list[dict], results: list) -> None:
    met = total = 0
    for case, result in zip(cases, results, strict=True):
        for name, wanted in case["expect"].items():
            score = result.scores[name]
            got = score.status if score.value is None else round(score.value, 4)
            met, total = met + (got == wanted), total + 1
            if got != wanted:
                print(f"  {case['id']}: {name} is {got}, not {wanted} ({score.reason})")
    print(f"Cases: {met} of {total} expected values, on {len(cases)} rows")


def report_agreement(drawn: list[dict], results: list) -> None:
    """A failed row counts as a disagreement. One with no claims holds nothing unfaithful."""
    tallies: dict[str, Tally] = defaultdict(lambda: Tally(0, 1))
    outcomes: Counter = Counter()
    for row, result in zip(drawn, results, strict=True):
        score = result.scores["grounded"]
        verdict = None if score.status == "failed" else int(score.value != 0)
        outcomes[row["label"], verdict] += 1
        for name in (row["set"], "all"):
            tallies[name].add(float(verdict == row["label"]))
        if verdict is None:
            print(f"  {row['id']} failed: {score.reason}")
    for name, tally in sorted(tallies.items()):
        low, high = tally.interval()
        print(f"{name}: {tally.mean:.2f} agreement ({low:.2f} to {high:.2f}), {tally.count} rows")
    unfaithful = sum(row["label"] == 0 for row in drawn)
    caught, passed, alarms = outcomes[0, 0], outcomes[1, 1], outcomes[1, 0]
    balanced = (caught / unfaithful + passed / (len(drawn) - unfaithful)) / 2
    print(f"Caught {caught} of {unfaithful} unfaithful answers, with {alarms} false alarms")
    f1 = 2 * caught / (unfaithful + caught + alarms)
    print(f"Balanced accuracy {balanced:.2f}; F1 on unfaithful answers {f1:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("ask", "score"))
    for name in ("--data", "--cases", "--folder"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--judge", default="openai:any")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    cases, drawn = read_lines(given.cases), draw(given.data, given.rows, given.seed)
    if given.step == "ask":
        options = LlmOptions(batch_out=given.folder / "requests.jsonl")
        asyncio.run(judge_all(cases, drawn, given.judge, options))
        write_prompts(given.folder)
    else:
        replies_from_answers(given.folder)
        options = LlmOptions(batch_in=given.folder / "replies.jsonl")
        on_cases, on_drawn = asyncio.run(judge_all(cases, drawn, given.judge, options))
        report_cases(cases, on_cases)
        report_agreement(drawn, on_drawn)


if __name__ == "__main__":
    main()
