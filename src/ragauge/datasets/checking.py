"""How fit a golden set is for its job."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import PurePosixPath

import numpy as np
from msgspec import Struct

from ragauge.core.sample import Sample
from ragauge.documents.document import Document
from ragauge.stats.intervals import estimate
from ragauge.stats.paired import Paired
from ragauge.text.words import NEGATIONS, STOP_WORDS, stem, words

STAGES = {"production": 200, "staging": 50, "development": 15}
"""The rows that each stage usually calls for."""
MATRIX = ("feature", "persona", "scenario")
ADVERSARIAL_SCENARIOS = {"out_of_context", "ambiguous", "adversarial"}
USUAL_PASS_RATE = 0.8
USUAL_FLIPS = 0.1
"""The share of rows whose verdict differs between two runs that are equally good."""
NEAR_DUPLICATE = 0.85
"""The share of two questions' words that they have in common."""
GAPS_LISTED = 100
_TELLING_WORDS = NEGATIONS | {"who", "when", "where", "why", "how", "before", "after"}


class StaleGold(Struct, frozen=True):
    id: str
    passage: str


class DocumentCoverage(Struct, frozen=True):
    total: int
    uncovered: list[str]
    stale_gold: list[StaleGold]


class MatrixCoverage(Struct, frozen=True):
    """`counts` has the rows for each value of each axis. `gaps` are cells that have none."""

    counts: dict[str, dict[str, int]]
    cells: int
    filled: int
    gaps: list[dict[str, str]]


class Checkup(Struct, frozen=True, kw_only=True):
    """`rows` leaves out the rejected. `units` counts a group's rows once.

    `margin` is half the 95% interval of a usual pass rate, and `detectable` the fall in it that a
    gate catches four times in five.
    """

    rows: int
    rejected: int
    approved: int
    adversarial: int
    without_gold: int
    stage: str | None
    units: int
    margin: float
    detectable: float
    sources: dict[str, int]
    matrix: MatrixCoverage | None
    duplicates: list[list[str]]
    documents: DocumentCoverage | None

    @property
    def has_faults(self) -> bool:
        return bool(self.duplicates or (self.documents and self.documents.stale_gold))


def check(samples: Iterable[Sample], documents: Sequence[Document] | None = None) -> Checkup:
    every = list(samples)
    rows = [sample for sample in every if sample.review != "rejected"]
    units = len({sample.group or position for position, sample in enumerate(rows)})
    margin, detectable = _resolution(units)
    return Checkup(
        rows=len(rows),
        rejected=len(every) - len(rows),
        approved=sum(sample.review == "approved" for sample in rows),
        adversarial=sum(map(_is_adversarial, rows)),
        without_gold=sum(not _has_gold(sample) for sample in rows),
        stage=next((stage for stage, least in STAGES.items() if len(rows) >= least), None),
        units=units,
        margin=margin,
        detectable=detectable,
        sources=dict(Counter(name for row in rows for name in _sources(row)).most_common()),
        matrix=_matrix(rows),
        duplicates=_duplicates(rows),
        documents=None if documents is None else _coverage(rows, documents),
    )


def _resolution(units: int) -> tuple[float, float]:
    if not units:
        return 1.0, 1.0
    places = np.arange(units)
    _, low, high = estimate((places < round(units * USUAL_PASS_RATE)).astype(float))
    flips = np.where(places % 2, 1.0, -1.0) * (places < 2 * round(units * USUAL_FLIPS / 2))
    return (high - low) / 2, min(1.0, Paired.of(flips).detectable())


def _is_adversarial(sample: Sample) -> bool:
    scenario = str(sample.metadata.get("scenario", "")).lower().replace("-", "_").replace(" ", "_")
    return sample.answerable is False or sample.is_ambiguous or scenario in ADVERSARIAL_SCENARIOS


def _has_gold(sample: Sample) -> bool:
    gold = (
        sample.references,
        sample.reference_contexts,
        sample.relevant_ids,
        sample.expected_tools,
    )
    return sample.answerable is False or any(gold)


def _sources(sample: Sample) -> list[str]:
    named = [chunk.source for chunk in sample.reference_contexts or () if chunk.source]
    column = sample.metadata.get("source") or sample.metadata.get("source_file")
    return list(dict.fromkeys(named or ([column] if isinstance(column, str) else [])))


def _matrix(rows: list[Sample]) -> MatrixCoverage | None:
    counts = {
        axis: dict(Counter(values).most_common())
        for axis in MATRIX
        if (values := [str(row.metadata[axis]) for row in rows if row.metadata.get(axis)])
    }
    if not counts:
        return None
    complete = (row for row in rows if all(row.metadata.get(axis) for axis in counts))
    filled = {tuple(str(row.metadata[axis]) for axis in counts) for row in complete}
    gaps = []
    for cell in product(*counts.values()):
        if cell not in filled:
            gaps.append(dict(zip(counts, cell, strict=True)))
        if len(gaps) == GAPS_LISTED:
            break
    return MatrixCoverage(counts, math.prod(map(len, counts.values())), len(filled), gaps)


def _duplicates(rows: list[Sample]) -> list[list[str]]:
    """The ids of rows that ask the same thing after the same history, in nearly the same words."""
    asked = [(row, terms) for row in rows if (terms := _terms(row.question or ""))]
    frequency = Counter(term for _, terms in asked for term in terms)
    groups: list[tuple[frozenset[str], list[str]]] = []
    holding: defaultdict[object, list[int]] = defaultdict(list)
    for row, terms in asked:
        # Two sets that are this alike share one of their rarest words; and another figure makes
        # another question.
        rarest = sorted(terms, key=lambda term: (frequency[term], term))
        setting = row.history, frozenset(term for term in terms if term[0].isdigit())
        prefix = len(terms) - math.ceil(NEAR_DUPLICATE * len(terms)) + 1
        keys = [(setting, term) for term in rarest[:prefix]]
        for other, ids in (groups[index] for key in keys for index in holding[key]):
            if len(terms & other) >= NEAR_DUPLICATE * len(terms | other):
                ids.append(row.id)
                break
        else:
            for key in keys:
                holding[key].append(len(groups))
            groups.append((terms, [row.id]))
    return [ids for _, ids in groups if len(ids) > 1]


def _terms(question: str) -> frozenset[str]:
    every = words(question)
    telling = [word for word in every if word not in STOP_WORDS or word in _TELLING_WORDS]
    return frozenset(map(stem, telling or every))


def _coverage(rows: list[Sample], documents: Sequence[Document]) -> DocumentCoverage:
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for document in documents:
        texts[document.source].append(_unspaced(document.text))
    by_name = {_file_name(source): source for source in texts}
    by_id = {document.id: document.source for document in documents if document.id}
    covered, stale = set(), []
    for row in rows:
        named = [by_name.get(_file_name(name)) for name in _sources(row)]
        named += [by_id.get(key) or by_name.get(_file_name(key)) for key in row.relevant_ids or ()]
        likeliest = [source for source in named if source]
        if not row.reference_contexts:
            covered.update(likeliest)
        for passage in row.reference_contexts or ():
            wanted = _unspaced(passage)
            holders = (s for s in (*likeliest, *texts) if any(wanted in t for t in texts[s]))
            if holder := next(holders, None):
                covered.add(holder)
            else:
                stale.append(StaleGold(row.id, passage.text))
    return DocumentCoverage(len(texts), [name for name in texts if name not in covered], stale)


def _file_name(source: str) -> str:
    return PurePosixPath(source.replace("\\", "/")).name


def _unspaced(text: str) -> str:
    return "".join(text.split())
