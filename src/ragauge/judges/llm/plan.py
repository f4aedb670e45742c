"""From what the metrics need to requests: one blind to the reference, one not, and rubrics."""

from collections import defaultdict

from ragauge.core.findings import NOTHING, Inquiry, Need, Rubric
from ragauge.judges.llm.claims import Claims
from ragauge.judges.llm.decisions import ChunkRelevance, Listing, Picking, Question, RubricRating
from ragauge.judges.llm.sheet import Sheet
from ragauge.judges.llm.task import Task


def _reading(*parts: str) -> frozenset[str]:
    return frozenset(("question", *parts))


ANSWER_SUPPORT = Need.ANSWER_SUPPORT | Need.ANSWER_SOURCES
REFERENCE_SUPPORT = Need.REFERENCE_SUPPORT | Need.REFERENCE_SOURCES
FROM_THE_ANSWERS_CLAIMS = ANSWER_SUPPORT | Need.CLAIM_RELEVANCE | Need.DECLINING

# Name, needs, the text that makes the claims, and the source that they are checked against.
AGAINST_THE_REFERENCE = (
    ("reference_support", REFERENCE_SUPPORT, "reference", "chunks"),
    ("answer_match", Need.ANSWER_MATCH, "answer", "reference"),
    ("reference_coverage", Need.REFERENCE_COVERAGE, "reference", "answer"),
)
DECISIONS = (
    ChunkRelevance("chunk_relevance", Need.CHUNK_RELEVANCE, _reading("chunks")),
    Picking("sentence_relevance", Need.SENTENCE_RELEVANCE, _reading("chunks")),
    Question("answerability", Need.ANSWERABILITY, _reading("chunks")),
    Listing("question_coverage", Need.QUESTION_COVERAGE, _reading("answer")),
    Question(
        "answer_relevance", Need.ANSWER_RELEVANCE, _reading("answer"), lenient_if_ambiguous=True
    ),
    Question("self_containment", Need.SELF_CONTAINMENT, _reading("answer")),
    Question("declining", Need.DECLINING, _reading("answer"), ("answers", "declines"), "declines"),
    Listing(
        "reference_entities",
        Need.REFERENCE_ENTITIES,
        _reading("reference", "chunks"),
        may_be_empty=True,
    ),
    Question(
        "correctness",
        Need.CORRECTNESS,
        _reading("answer", "reference", "alternatives"),
        lenient_if_ambiguous=True,
    ),
)
PARTS_SHOWN = {"contexts": ("chunks",), "reference": ("reference", "alternatives")}


def plan_requests(sheet: Sheet, inquiry: Inquiry) -> list[list[Task]]:
    """The tasks of each request. They can all go out together."""
    needs = inquiry.needs
    tasks: list[Task] = []
    if needs & (ANSWER_SUPPORT | Need.CLAIM_RELEVANCE):
        source = "chunks" if needs & ANSWER_SUPPORT else None
        name = "answer_support" if source else "answer_claims"
        tasks.append(_claims(sheet, name, needs & FROM_THE_ANSWERS_CLAIMS, "answer", source))
        needs &= ~Need.DECLINING
    for name, served, subject, against in AGAINST_THE_REFERENCE:
        if needs & served:
            tasks.append(_claims(sheet, name, needs & served, subject, against))
    tasks += [task for task in DECISIONS if task.needs in needs]

    blind = [task for task in tasks if "reference" not in task.reads]
    sighted = [task for task in tasks if "reference" in task.reads]
    rubrics = _rubric_requests(inquiry.rubrics if Need.RATINGS in needs else ())
    return [request for request in (blind, sighted, *rubrics) if request]


def sift_for(tasks: list[Task]) -> Task:
    """The task of picking, from a few chunks, what these tasks will need to see."""
    return Picking("sift", NOTHING, frozenset().union(*(task.reads for task in tasks)))


def _claims(sheet: Sheet, name: str, needs: Need, subject: str, source: str | None) -> Claims:
    reads = _reading(subject, source or subject)
    return Claims(name, needs, reads, subject, source, tuple(sheet.lines(subject)))


def _rubric_requests(rubrics: tuple[Rubric, ...]) -> list[list[Task]]:
    by_view: dict[frozenset[str], list[Task]] = defaultdict(list)
    for rubric in rubrics:
        view = frozenset(part for name in rubric.shows for part in PARTS_SHOWN.get(name, (name,)))
        # A user's name for a rubric may not be fit for a schema's key.
        by_view[view].append(
            RubricRating(f"rubric_{len(by_view[view]) + 1}", Need.RATINGS, view, rubric)
        )
    return list(by_view.values())
