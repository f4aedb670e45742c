"""Which retrieved chunks hold the gold passages, however the documents were cut up."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from ragauge.core.sample import Sample
from ragauge.datasets import cells
from ragauge.datasets.values import from_json
from ragauge.text.words import WORD

RUN_LENGTH = 4
"""Words in a row that two texts must share. Fewer are shared by chance."""
ENOUGH = 0.5
"""The share of the passage that is in the chunk, or of the chunk that is in the passage."""
LEAST_PART = 8
"""Words that a chunk must share to count as a part of a longer passage. A heading is not one."""
LONG_COPY = 20
"""Shared words past which a difference is noise, such as a footer, and not another fact."""

_BROKEN_WORD = re.compile(r"(?<=[^\W\d])(?:-\s*|\u00ad\s*|\u200b)(?=[^\W\d])")
_Runs = set[tuple[str, ...]]


def passages_by_rank(sample: Sample) -> Iterator[tuple[int, set[int]]]:
    """The rank, from 1, of each chunk that holds gold, and which of `gold_passages` it holds."""
    golds = [(index, _words(text)) for index, text in _wordings(sample)]
    seen = set()
    for rank, chunk in enumerate(sample.contexts or (), 1):
        words = _words(chunk)
        if not words or words in seen:
            continue
        seen.add(words)
        runs = _runs(words, RUN_LENGTH)
        if held := {index for index, gold in golds if gold and _overlap(gold, words, runs)}:
            yield rank, held


def gold_passages(sample: Sample) -> list[str]:
    """Without tables' headers: they explain a row, and a chunk that holds only one is no hit."""
    headers = _listed(sample, "table_headers")
    passages = (text for text in sample.reference_contexts or () if text not in headers)
    return list(dict.fromkeys(text for text in passages if text.strip()))


def _listed(sample: Sample, column: str) -> Any:
    listed = sample.metadata.get(column) or []
    return from_json(listed) if isinstance(listed, str) else listed


def _wordings(sample: Sample) -> Iterator[tuple[int, str]]:
    """Each gold passage, and any other that the row lists as stating the same fact."""
    index_of = {text: index for index, text in enumerate(gold_passages(sample))}
    yield from ((index, text) for text, index in index_of.items())
    for other in _listed(sample, "equivalent_contexts"):
        original = (sample.reference_contexts or ())[int(cells.number(other["same_as"]) or 0)]
        yield index_of[original], other["text"]


def _overlap(gold: Sequence[str], chunk: Sequence[str], chunk_runs: _Runs) -> bool:
    if len(gold) < RUN_LENGTH:
        return tuple(gold) in _runs(chunk, len(gold))
    shared = reach = 0
    for start, run in enumerate(_each_run(gold, RUN_LENGTH)):
        if run in chunk_runs:
            shared += start + RUN_LENGTH - max(start, reach)
            reach = start + RUN_LENGTH
    if shared >= LEAST_PART and shared >= ENOUGH * len(chunk):
        return True
    # A sentence that differs only in its key word shares much of a short passage.
    return shared == len(gold) or (shared >= ENOUGH * len(gold) and _is_cut(gold, chunk, shared))


def _is_cut(gold: Sequence[str], chunk: Sequence[str], shared: int) -> bool:
    """Whether what the chunk lacks lies beyond its edge, or is too little to matter."""
    runs = _runs(gold, RUN_LENGTH)
    at_an_edge = (
        tuple(chunk[:RUN_LENGTH]) in runs and tuple(chunk[:RUN_LENGTH]) != gold[:RUN_LENGTH]
    )
    at_an_edge |= (end := tuple(chunk[-RUN_LENGTH:])) in runs and end != gold[-RUN_LENGTH:]
    return at_an_edge or shared >= LONG_COPY


def _words(text: str) -> tuple[str, ...]:
    whole = _BROKEN_WORD.sub("", unicodedata.normalize("NFKC", text))
    return tuple(WORD.findall(whole.casefold().replace("’", "'")))


def _each_run(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(length)), strict=False)


def _runs(words: Sequence[str], length: int) -> _Runs:
    return set(_each_run(words, length))
