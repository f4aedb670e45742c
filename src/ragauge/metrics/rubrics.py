"""An LLM's rating against anchored levels."""

from collections.abc import Mapping, Sequence

from ragauge.core import findings
from ragauge.core.errors import InputError
from ragauge.core.findings import Findings, Need
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.metrics import guards
from ragauge.metrics.base import Metric

SHOWABLE = ("question", "contexts", "answer", "reference")
LEVELS = range(1, 6)


class Rubric(Metric):
    """Rated from 1 to 5 by `levels`, which describe at least 1 and 5; yes/no without them.

    The judge reads the fields in `shows`. The reference is hidden unless it is named there.
    """

    needs = Need.RATINGS

    def __init__(
        self,
        name: str,
        criteria: str,
        levels: Mapping[int, str] | None = None,
        shows: Sequence[str] = SHOWABLE[:3],
        higher_is_better: bool = True,
    ) -> None:
        if levels and not {1, 5} <= set(levels) <= set(LEVELS):
            raise InputError(f'The levels of "{name}" go from 1 to 5, and must describe both ends.')
        if unknown := set(shows) - set(SHOWABLE):
            raise InputError(f'"{name}" can show {", ".join(SHOWABLE)}; not {min(unknown)}.')
        anchors = tuple(sorted((levels or {}).items()))
        self.name, self.higher_is_better = name, higher_is_better
        self.rubric = findings.Rubric(name, criteria, anchors, tuple(shows))
        self.reads = tuple(field for field in shows if field in ("answer", "reference"))
        self.range, self.binary = ((1, 5), False) if levels else ((0, 1), True)

    def settle(self, sample: Sample) -> Score | None:
        no_reference = guards.has_reference(sample) if "reference" in self.reads else None
        no_answer = guards.skip_if_empty_answer(sample) if "answer" in self.reads else None
        return no_reference or no_answer

    def score(self, sample: Sample, found: Findings) -> Score:
        rating = found.ratings[self.name]
        return Score.of(rating.value, rating.reason)


rubric_faithfulness = Rubric(
    "rubric_faithfulness",
    "How far is everything that the answer asserts backed by the contexts?",
    {
        1: "Its main point is contradicted by the contexts, or is not in them.",
        2: "Several important statements have no backing.",
        3: "The main point is backed, but one important statement is not.",
        4: "Only a small detail goes beyond the contexts.",
        5: "Every statement is backed.",
    },
)
rubric_faithfulness.reads = ("answer", "contexts")
rubric_relevance = Rubric(
    "rubric_relevance",
    "How directly and fully does the answer deal with what was asked, whether or not it is true?",
    {
        1: "It is about something else.",
        2: "It is on the topic, but does not answer.",
        3: "It answers part of the question.",
        4: "It answers the question, with a small gap or detour.",
        5: "It answers every part, directly.",
    },
)
rubric_conciseness = Rubric(
    "rubric_conciseness",
    "How free is the answer of repetition, padding and matter that was not asked for?",
    {
        1: "The answer is lost in padding.",
        2: "More than half could go.",
        3: "Several sentences could go.",
        4: "A phrase or a sentence could go.",
        5: "Nothing could go without loss.",
    },
)
rubric_relevance.reads = rubric_conciseness.reads = ("question", "answer")
