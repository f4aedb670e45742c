"""Rows whose score is settled by the sample alone, before any judge is asked."""

from ragauge.core.sample import Sample
from ragauge.core.score import EMPTY_ANSWER, Score

NOTHING_RETRIEVED = "nothing was retrieved"


def has_question(sample: Sample) -> Score | None:
    blank = not (sample.question or "").strip()
    return Score.skipped("the row has no question") if blank else None


def has_reference(sample: Sample) -> Score | None:
    return None if sample.references else Score.skipped("the row has no reference")


def is_answerable(sample: Sample) -> Score | None:
    if sample.answerable is False:
        return Score.skipped("the question is unanswerable, so there was nothing to find")
    return None


def has_contexts(sample: Sample) -> Score | None:
    return Score.skipped("the row has no contexts") if sample.contexts is None else None


def zero_if_nothing_retrieved(sample: Sample) -> Score | None:
    return has_contexts(sample) or (None if sample.has_context else Score.of(0, NOTHING_RETRIEVED))


def skip_if_nothing_retrieved(sample: Sample) -> Score | None:
    return None if sample.has_context else Score.skipped(NOTHING_RETRIEVED)


def skip_if_empty_answer(sample: Sample) -> Score | None:
    return None if sample.has_answer else EMPTY_ANSWER


def zero_if_empty_answer(sample: Sample) -> Score | None:
    return None if sample.has_answer else Score.of(0, EMPTY_ANSWER.reason)
