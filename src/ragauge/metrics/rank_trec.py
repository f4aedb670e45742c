"""Rankings from TREC files, by the conventions of `trec_eval -c`."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ragauge.core.errors import InputError
from ragauge.datasets.limits import MEGABYTE
from ragauge.datasets.matching import EXAMPLES, mismatch_note
from ragauge.datasets.trec import QRELS, RUN, Lines, Scattered, TrecFile, Words, text_of
from ragauge.datasets.values import quoted
from ragauge.metrics.rank_measures import Floats, Ints, Rankings

T = TypeVar("T")

THREADS = min(4, os.cpu_count() or 1)
_FILTER_BITS = 18


@dataclass(frozen=True)
class TrecRankings:
    """Every judged query, in the order of the qrels."""

    queries: list[str]
    rankings: Rankings
    notes: list[str]


def read_trec(qrels: Path, run: Path, *, level: int = 1, depth: int | None = None) -> TrecRankings:
    """Grades from `level` up are relevant. Only each query's best `depth` results count."""
    # Once it has freed a large array, glibc reuses memory in place of mapping it for each block.
    np.empty(16 * MEGABYTE, np.uint8)
    judgments = _Judgments(TrecFile(qrels, QRELS))
    blocks = _each_block(TrecFile(run, RUN), lambda lines: _hits(lines, judgments, depth))
    if not any(len(block.names) for block in blocks):
        raise InputError(f"{run} has no results.")
    query = np.concatenate([block.query for block in blocks])
    in_order = np.argsort(query, kind="stable")
    rank = np.concatenate([block.rank for block in blocks])[in_order]
    grade = np.concatenate([block.grade for block in blocks])[in_order]
    count = len(judgments.index_of)
    rankings = Rankings(
        wanted=np.bincount(judgments.query, judgments.grade >= level, count).astype(np.float64),
        hit_query=query[in_order],
        hit_rank=rank,
        hit_relevant=grade >= level,
        hit_finds=(grade >= level).astype(np.float64),
        hit_gain=grade,
        gold_query=judgments.query,
        gold_gain=judgments.grade,
    )
    queries = [name.decode(errors="replace") for name in judgments.index_of]
    return TrecRankings(queries, rankings, _notes(judgments, blocks))


class _Judged(NamedTuple):
    names: list[bytes]
    query: Ints
    key: Words
    grade: Floats
    examples: list[str]


class _Judgments:
    """The documents with a grade above 0, in order of query."""

    def __init__(self, file: TrecFile) -> None:
        blocks = _each_block(file, self._positive)
        names = [name for block in blocks for name in block.names]
        if not names:
            raise InputError(f"{file.path} has no judgments.")
        self.index_of = {name: index for index, name in enumerate(names)}
        offsets = np.cumsum([0, *(len(block.names) for block in blocks)])
        self.query = np.concatenate([b.query + n for b, n in zip(blocks, offsets, strict=False)])
        self.key = np.concatenate([block.key for block in blocks])
        self.grade = np.concatenate([block.grade for block in blocks])
        self.examples = [example for block in blocks for example in block.examples]
        self._starts = np.searchsorted(self.query, np.arange(len(names) + 1))
        if not np.isfinite(self.grade).all():
            raise InputError(f"{file.path} has an infinite grade.")

    def rows_of(self, queries: Ints) -> Ints:
        starts = self._starts[queries]
        counts = self._starts[queries + 1] - starts
        shifts = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return np.asarray(np.arange(counts.sum()) + shifts)

    @staticmethod
    def _positive(lines: Lines) -> _Judged:
        kept = np.flatnonzero(lines.value > 0)
        examples = [text_of(words) for words in lines.document[kept[:EXAMPLES]]]
        return _Judged(lines.names, lines.query[kept], lines.key[kept], lines.value[kept], examples)


class _Hits(NamedTuple):
    names: list[bytes]
    query: Ints
    rank: Ints
    grade: Floats
    examples: list[str]


def _hits(lines: Lines, judgments: _Judgments, depth: int | None) -> _Hits:
    judged = np.array([judgments.index_of.get(name, -1) for name in lines.names], np.int64)
    gold = judgments.rows_of(judged[judged >= 0])
    gold_keys = judgments.key[gold]

    # Most results are not gold, and a table of the keys' first bits rules them out quickly.
    shift = np.uint64(64 - _FILTER_BITS)
    might_be_gold = np.zeros(1 << _FILTER_BITS, bool)
    might_be_gold[gold_keys >> shift] = True
    candidates = np.flatnonzero(might_be_gold[(lines.key >> shift).view(np.int64)])
    by_key = np.argsort(gold_keys)
    nearest = by_key.take(np.searchsorted(gold_keys[by_key], lines.key[candidates]), mode="clip")
    matches = gold_keys[nearest] == lines.key[candidates]
    grades = np.zeros(len(lines.key))
    grades[candidates[matches]] = judgments.grade[gold[nearest[matches]]]

    grades = grades[_ranked(lines, grades > 0)]
    places = np.flatnonzero(grades)
    query = lines.query[places]
    rank = places - np.searchsorted(lines.query, query) + 1
    kept = rank <= (depth or len(grades))
    examples = [text_of(words) for words in lines.document[:EXAMPLES]]
    return _Hits(lines.names, judged[query][kept], rank[kept], grades[places][kept], examples)


def _ranked(lines: Lines, is_gold: NDArray[np.bool_]) -> Ints:
    """Each query's lines by falling score, and ties by falling document id."""
    order, scores = np.arange(len(lines.value)), lines.value
    same_query = lines.query[1:] == lines.query[:-1]
    if (same_query & (scores[1:] > scores[:-1])).any():
        order = np.argsort(-scores)
        small = lines.query.astype(np.min_scalar_type(len(lines.names)))  # sorts by radix
        order = order[np.argsort(small[order], kind="stable")]
        scores = scores[order]
    tied = same_query & (scores[1:] == scores[:-1])
    if tied.any():
        tie = np.cumsum(np.append(False, ~tied))
        matters = np.zeros(len(order), bool)  # a tie with gold in it
        matters[tie[is_gold[order]]] = True
        places = np.flatnonzero(matters[tie] & (np.append(tied, False) | np.append(False, tied)))
        falling = ~lines.document[order[places]].byteswap()
        order[places] = order[places][np.lexsort((*falling.T[::-1], tie[places]))]
    return order


def _each_block(file: TrecFile, work: Callable[[Lines], T]) -> list[T]:
    try:
        return list(_in_parallel(file, work))
    except Scattered:
        file.gather()
        return list(_in_parallel(file, work))


def _in_parallel(file: TrecFile, work: Callable[[Lines], T]) -> Iterator[T]:
    seen: set[bytes] = set()

    def job(block: bytes) -> tuple[list[bytes], T]:
        lines = file.parse(block)
        if len(set(lines.names)) < len(lines.names):
            raise Scattered
        return lines.names, work(lines)

    def oldest() -> T:
        names, result = running.popleft().result()
        if not seen.isdisjoint(names):
            raise Scattered
        seen.update(names)
        return result

    running: deque[Future[tuple[list[bytes], T]]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        for block in file.blocks():
            running.append(pool.submit(job, block))
            if len(running) > 2 * THREADS:
                yield oldest()
        while running:
            yield oldest()


def _notes(judgments: _Judgments, blocks: list[_Hits]) -> list[str]:
    names = [name for block in blocks for name in block.names]
    unjudged = [name for name in names if name not in judgments.index_of]
    if len(unjudged) == len(names):
        return [
            "No query of the run is in the qrels, so every score is 0. The qrels have "
            f"{quoted(text_of(next(iter(judgments.index_of))))}; "
            f"the run has {quoted(text_of(names[0]))}."
        ]
    notes = []
    if absent := len(judgments.index_of) - len(names) + len(unjudged):
        notes.append(f"Judged queries that the run lacks, which score 0: {absent:,}.")
    if unjudged:
        notes.append(
            f"Queries of the run with no judgments, which are left out: {len(unjudged):,}."
        )
    if judgments.examples and not any(len(block.rank) for block in blocks):
        retrieved = [example for block in blocks for example in block.examples]
        notes.append(mismatch_note(judgments.examples, retrieved))
    return notes
