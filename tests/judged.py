"""Scoring a sample from findings that the test states, so that metrics are tested alone."""

import asyncio

from ragauge.core.findings import Claim, Decision, Findings, Support
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge
from ragauge.metrics.catalogue import resolve_metrics
from ragauge.runs.scoring import Scorer

YES, NO = Decision(True, 0.9), Decision(False, 0.2)
ROW = {"question": "Q?", "contexts": ["a", "b", "c"], "answer": "A.", "reference": "R."}
VERDICTS = {"s": "supported", "u": "unsupported", "c": "contradicted"}


class StatedJudge(Judge):
    info = JudgeInfo("stated", "1")

    def __init__(self, findings):
        self.findings, self.asked = findings, []

    def check(self, inquiry):
        pass

    async def find(self, sample, inquiry):
        self.asked.append(inquiry)
        return self.findings


def support(letters, probability=None):
    """Claims from their verdicts' initials: "su" is one supported and one unsupported."""
    claims = (Claim(f"claim {n}", n, n + 1, VERDICTS[each]) for n, each in enumerate(letters))
    return Support(tuple(claims), probability)


def scored(metric, row=None, **findings):
    scorer = Scorer(resolve_metrics([metric]), StatedJudge(Findings(**findings)))
    (score,) = asyncio.run(scorer.score(Sample(**{**ROW, **(row or {})}))).scores.values()
    return score


def outcome(metric, row=None, **findings):
    """The value, or else the status."""
    score = scored(metric, row, **findings)
    return score.status if score.value is None else round(score.value, 4)
