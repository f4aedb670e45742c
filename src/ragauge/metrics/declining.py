"""Does the system say that it doesn't know, and at the right times?"""

import re

from ragauge.core.findings import Findings, Need
from ragauge.core.sample import Sample
from ragauge.core.score import DECLINED, Score
from ragauge.metrics import guards
from ragauge.metrics.base import metric

SEARCH_TOOL = re.compile(r"search|web|internet|brows|google|tavily|duckduckgo|serp", re.IGNORECASE)


def _is_labelled(sample: Sample) -> Score | None:
    if sample.answerable is None:
        return Score.skipped("the row does not say whether it is answerable")
    if not sample.answerable and any(map(SEARCH_TOOL.search, sample.expected_tools or ())):
        return Score.skipped("a search tool is expected, so the answer may come from elsewhere")
    return None


@metric(
    reads=("answer",),
    needs=Need.DECLINING,
    guards=(guards.zero_if_empty_answer,),
    binary=True,
    higher_is_better=False,
)
def declined(sample: Sample, found: Findings) -> Score:
    """Whether the answer declines, and asserts nothing."""
    declines = found.declining.yes
    return Score.of(declines, DECLINED.reason if declines else "it gives an answer")


@metric(
    reads=("answer", "answerable"),
    needs=Need.DECLINING,
    guards=(_is_labelled, guards.zero_if_empty_answer),
    binary=True,
)
def abstention(sample: Sample, found: Findings) -> Score:
    """Whether the answer declines exactly when the question is unanswerable."""
    did = "declines" if found.declining.yes else "answers"
    kind = "an answerable" if sample.answerable else "an unanswerable"
    return Score.of(found.declining.yes != sample.answerable, f"it {did} {kind} question")
