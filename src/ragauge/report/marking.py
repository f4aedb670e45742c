"""Cutting a row's texts at the edges of claims and evidence.

Offsets are Python's, and are used only here. A browser counts emoji differently, so it is given
the pieces and never the numbers.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ragauge.core.findings import Claim, Verdict
from ragauge.core.results import Result
from ragauge.core.sample import Chunk
from ragauge.core.score import ChunkRelevance
from ragauge.judges.references import closest_reference
from ragauge.report.overview import answer_claims

GRAVEST_FIRST: tuple[Verdict, ...] = ("contradicted", "unsupported", "supported")
ANSWER_WORDS = ("Contradicted", "Unsupported", "Supported")
MATCH_WORDS = ("Against the reference", "Not in the reference", "In the reference")
RECALL_WORDS = ("Contradicted by the chunks", "Not retrieved", "Retrieved")
COVERAGE_WORDS = ("Contradicted by the answer", "Missed by the answer", "In the answer")


class ShownClaim(NamedTuple):
    """`key` joins a claim to its evidence in the page. `label` is its verdict in words."""

    key: str
    label: str
    claim: Claim
    in_chunks: bool

    @property
    def chunk_numbers(self) -> list[int]:
        evidence = self.claim.evidence if self.in_chunks else None
        return sorted({each.context + 1 for each in evidence or ()})


class Piece(NamedTuple):
    """A stretch of text, with the claims that lie on it, the gravest first."""

    text: str
    claims: tuple[ShownClaim, ...]
    ends_claim: bool


class MarkedText(NamedTuple):
    pieces: list[Piece]
    claims: list[ShownClaim]

    @property
    def tally(self) -> list[tuple[Verdict, str, int]]:
        counts = Counter((each.claim.verdict, each.label) for each in self.claims)
        ordered = sorted(counts, key=lambda kind: GRAVEST_FIRST.index(kind[0]))
        return [(*kind, counts[kind]) for kind in ordered]

    @property
    def placed(self) -> set[str]:
        """Keys of the claims that the judge could point to in the text."""
        return {each.key for piece in self.pieces for each in piece.claims}


class MarkedChunk(NamedTuple):
    chunk: Chunk
    pieces: list[Piece]
    relevance: ChunkRelevance | None
    is_gold: bool


class MarkedRow(NamedTuple):
    answer: MarkedText
    reference: MarkedText | None
    other_references: list[str]
    chunks: list[MarkedChunk]


def mark_row(result: Result, prefix: str = "claim") -> MarkedRow:
    """`prefix` keeps keys apart where a page holds several rows."""
    sample = result.sample

    def claims_of(metric: str) -> tuple[Claim, ...]:
        score = result.scores.get(metric)
        return (score and score.claims) or ()

    made = _shown(answer_claims(result), f"{prefix}-a", ANSWER_WORDS, in_chunks=True)
    made = made or _shown(claims_of("factual_correctness"), f"{prefix}-a", MATCH_WORDS)
    wanted = [
        *_shown(claims_of("context_recall"), f"{prefix}-r", RECALL_WORDS, in_chunks=True),
        *_shown(claims_of("completeness"), f"{prefix}-c", COVERAGE_WORDS),
    ]
    reference = closest_reference(sample)
    return MarkedRow(
        _marked(sample.answer or "", made),
        _marked(reference, wanted) if reference else None,
        [other for other in sample.references if other != reference],
        _chunks(result, [each for each in (*made, *wanted) if each.in_chunks]),
    )


def cut(text: str, spans: Iterable[tuple[int, int, ShownClaim]]) -> list[Piece]:
    """Pieces that join up to `text`. Spans may overlap, and may run past its ends."""
    opening: defaultdict[int, list[ShownClaim]] = defaultdict(list)
    closing: defaultdict[int, list[ShownClaim]] = defaultdict(list)
    for start, end, shown in spans:
        start, end = max(start, 0), min(end, len(text))
        if start < end:
            opening[start].append(shown)
            closing[end].append(shown)

    pieces = []
    covering: list[ShownClaim] = []
    for start, end in pairwise(sorted({0, len(text), *opening, *closing})):
        for shown in closing.get(start, ()):
            covering.remove(shown)
        covering += opening.get(start, ())
        claims = sorted(covering, key=lambda each: GRAVEST_FIRST.index(each.claim.verdict))
        ends_claim = bool(claims) and claims[0] in closing.get(end, ())
        pieces.append(Piece(text[start:end], tuple(claims), ends_claim))
    return pieces


def _shown(
    claims: Iterable[Claim], prefix: str, words: tuple[str, ...], in_chunks: bool = False
) -> list[ShownClaim]:
    return [
        ShownClaim(f"{prefix}{number}", words[GRAVEST_FIRST.index(claim.verdict)], claim, in_chunks)
        for number, claim in enumerate(claims, 1)
    ]


def _marked(text: str, claims: list[ShownClaim]) -> MarkedText:
    return MarkedText(cut(text, ((c.claim.start, c.claim.end, c) for c in claims)), claims)


def _chunks(result: Result, claims: list[ShownClaim]) -> list[MarkedChunk]:
    spans = defaultdict(list)
    for shown in claims:
        for evidence in shown.claim.evidence or ():
            spans[evidence.context].append((evidence.start, evidence.end, shown))
    score = result.scores.get("context_relevance")
    relevance = dict(enumerate((score and score.chunks) or ()))
    gold = {key for key, grade in (result.sample.relevant_ids or {}).items() if grade > 0}
    return [
        MarkedChunk(
            chunk,
            cut(chunk, spans[position]),
            relevance.get(position),
            chunk.id in gold or chunk.source in gold,
        )
        for position, chunk in enumerate(result.sample.contexts or ())
    ]
