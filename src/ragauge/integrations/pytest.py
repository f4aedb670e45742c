"""Assertions for a test suite. A failure shows the sentences that lack support."""

from collections.abc import Mapping
from typing import Any

from ragauge import api
from ragauge.core.score import Score
from ragauge.runs.gate import Gate
from ragauge.runs.run import Run

__tracebackhide__ = True  # pytest then points at the user's line

ROWS_SHOWN = 5


def assert_grounded(**fields: Any) -> None:
    """Fail unless the contexts support every claim. Takes the arguments of `ragauge.score`."""
    scores = api.score(metrics=["grounded"], **fields)
    if scores["grounded"].value != 1:
        headline = f"The answer is not shown to be grounded: {scores['grounded'].reason}"
        raise AssertionError("\n".join([headline, *_unsupported(scores)]))


def assert_passes(run_or_data: Any, *requirements: str, **options: Any) -> Run:
    """Fail unless the gate passes. Data is evaluated first, with `ragauge.evaluate`'s options."""
    if isinstance(run_or_data, Run):
        run = run_or_data
        if "baseline" in options and not isinstance(options["baseline"], Run):
            options["baseline"] = api.load_run(options["baseline"])
        gate = Gate.parse(require=requirements, **options)
        result = gate.decide(run) if gate else run.gate
    else:
        run = api.evaluate(run_or_data, require=requirements, **options)
        result = run.gate
    if result is None:
        raise TypeError("assert_passes needs a requirement, such as 'faithfulness>=0.8'")
    if result.verdict != "pass":
        lines = [f"The gate's verdict on run {run.id} is: {result.verdict}"]
        lines += [f"  {c.name}: {c.detail}" for c in result.checks if c.verdict != "pass"]
        for row in run.results_at(run.outcome.worst[:ROWS_SHOWN]).values():
            if faults := _unsupported(row.scores):
                lines += [f"{row.sample.id}: {row.sample.question or ''}", *faults]
        raise AssertionError("\n".join(lines))
    return run


def _unsupported(scores: Mapping[str, Score]) -> list[str]:
    score = scores.get("faithfulness") or scores.get("grounded")
    return [
        f'  {claim.verdict}: "{claim.text}"' + (f" ({claim.reason})" if claim.reason else "")
        for claim in (score and score.claims) or ()
        if not claim.supported
    ]
