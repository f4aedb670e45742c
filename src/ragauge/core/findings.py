"""What a judge finds out about a sample. Metrics are arithmetic over these."""

from enum import Flag, auto
from typing import Literal

from msgspec import Struct

Verdict = Literal["supported", "contradicted", "unsupported"]


class Need(Flag):
    """A question for a judge. The field of `Findings` with the same name holds the answer."""

    ANSWER_SUPPORT = auto()
    ANSWER_SOURCES = auto()
    REFERENCE_SUPPORT = auto()
    REFERENCE_SOURCES = auto()
    REFERENCE_ENTITIES = auto()
    ANSWER_MATCH = auto()
    REFERENCE_COVERAGE = auto()
    QUESTION_COVERAGE = auto()
    CHUNK_RELEVANCE = auto()
    SENTENCE_RELEVANCE = auto()
    CLAIM_RELEVANCE = auto()
    ANSWERABILITY = auto()
    ANSWER_RELEVANCE = auto()
    DECLINING = auto()
    CORRECTNESS = auto()
    SELF_CONTAINMENT = auto()
    SIMILARITY = auto()
    RATINGS = auto()

    @property
    def field(self) -> str:
        return str(self.name).lower()


NOTHING = Need(0)


class Evidence(Struct, frozen=True):
    """A stretch of one chunk: `sample.contexts[context][start:end]`."""

    context: int
    start: int
    end: int


class Claim(Struct, frozen=True, omit_defaults=True):
    """One assertion, with its place in the text that makes it.

    `text` may be reworded to stand alone. `probability` is the chance that it is supported.
    """

    text: str
    start: int
    end: int
    verdict: Verdict
    probability: float | None = None
    evidence: tuple[Evidence, ...] | None = None
    reason: str | None = None

    @property
    def supported(self) -> bool:
        return self.verdict == "supported"


class Support(Struct, frozen=True, omit_defaults=True):
    """A text's claims, checked against a source. Pleasantries and refusals are not claims.

    `probability` is the chance that every claim is supported.
    """

    claims: tuple[Claim, ...]
    probability: float | None = None


class Decision(Struct, frozen=True, omit_defaults=True):
    """A yes or a no. `probability` is the chance of a yes, and `about` the text in question."""

    yes: bool
    probability: float | None = None
    reason: str | None = None
    about: str | None = None


class Rubric(Struct, frozen=True):
    """Something for an LLM to rate: from 1 to 5 by the anchored `levels`, or yes/no without them.

    `shows` names the sample's fields that the judge may read.
    """

    name: str
    criteria: str
    levels: tuple[tuple[int, str], ...] = ()
    shows: tuple[str, ...] = ("question", "contexts", "answer")


class Rating(Struct, frozen=True):
    """A rubric's level, or 1 and 0 for yes and no."""

    value: int
    reason: str


class Inquiry(Struct, frozen=True):
    """Everything that a row's metrics want from the judge, so that it is asked once."""

    needs: Need
    rubrics: tuple[Rubric, ...] = ()


class Usage(Struct, frozen=True):
    """Paid work. A cost of `None` is unknown, and stays unknown in a sum."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


class JudgeRecord(Struct, frozen=True, omit_defaults=True):
    """How one row was judged: raw replies, what they cost when new, and a panel's votes."""

    replies: tuple[str, ...] = ()
    usage: Usage = Usage()
    escalated: bool = False
    votes: dict[str, dict[str, float]] = {}


NO = Decision(False)
NO_CLAIMS = Support(())


class Findings(Struct, frozen=True, omit_defaults=True):
    """A judge's answers. Each need that was asked has its field filled, or is in `failures`."""

    answer_support: Support = NO_CLAIMS
    """The answer's claims against the chunks."""
    answer_sources: tuple[tuple[int, ...], ...] = ()
    """For each claim of `answer_support`, every chunk that supports it, wholly or in part."""
    reference_support: Support = NO_CLAIMS
    """The reference's claims against the chunks."""
    reference_sources: tuple[int, ...] = ()
    """Every chunk that supports some claim of the reference."""
    reference_entities: tuple[Decision, ...] = ()
    """For each name, date and figure of the reference: is it in the chunks?"""
    answer_match: Support = NO_CLAIMS
    """The answer's claims against the reference."""
    reference_coverage: Support = NO_CLAIMS
    """The reference's claims against the answer."""
    question_coverage: tuple[Decision, ...] = ()
    """For each part of the question: does the answer deal with it?"""
    chunk_relevance: tuple[Decision, ...] = ()
    """For each chunk: does it help to answer the question?"""
    sentence_relevance: tuple[Decision, ...] = ()
    """For each sentence of the chunks: does the question need it?"""
    claim_relevance: tuple[Decision, ...] = ()
    """For each claim of the answer: does it bear on the question?"""
    answerability: Decision = NO
    """Are the chunks enough to answer?"""
    answer_relevance: Decision = NO
    """Does the answer address the question?"""
    declining: Decision = NO
    """Does the answer decline, and assert nothing?"""
    correctness: Decision = NO
    """Does the answer give one of the references' answers?"""
    self_containment: Decision = NO
    """Can the question be told from the answer alone?"""
    similarity: float = 0.0
    """Embedding cosine between the answer and the nearest reference."""
    ratings: dict[str, Rating] = {}
    """By rubric name."""

    failures: dict[str, str] = {}
    """Why a need went unanswered, by `Need.field`."""
    record: JudgeRecord = JudgeRecord()

    def failure(self, needs: Need) -> str | None:
        """Why any of these needs went unanswered."""
        if not self.failures:
            return None
        return next((self.failures[n.field] for n in needs if n.field in self.failures), None)
