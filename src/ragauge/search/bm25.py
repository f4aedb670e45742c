"""Keyword search: Okapi BM25 over stems, with each term's postings in one array."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ragauge.search.hits import Hit, Scores, best_hits
from ragauge.text.words import content_words


def terms(text: str) -> list[str]:
    """Stems; and, since a Chinese or Japanese character alone says little, pairs of those."""
    stems = content_words(text)
    if text.isascii():
        return stems
    return stems + [a + b for a, b in pairwise(stems) if a >= "\u3040" and len(a + b) == 2]


class Bm25Index:
    def __init__(self, texts: Iterable[str], k1: float = 1.2, b: float = 0.75) -> None:
        self._numbers: dict[str, int] = {}
        term_numbers: list[int] = []
        counts: list[int] = []
        distinct, lengths = [], []
        for text in texts:
            found = Counter(terms(text))
            term_numbers += [self._numbers.setdefault(term, len(self._numbers)) for term in found]
            counts += found.values()
            distinct.append(len(found))
            lengths.append(found.total())
        self.size = len(lengths)

        numbers = np.array(term_numbers, dtype=np.int32)
        order = np.argsort(numbers, kind="stable")
        spread = np.bincount(numbers, minlength=len(self._numbers))
        self._starts = np.concatenate([[0], np.cumsum(spread)])
        self._texts = np.repeat(np.arange(self.size, dtype=np.int32), distinct)[order]
        self._rarity = np.log1p((self.size - spread + 0.5) / (spread + 0.5))
        frequency = np.array(counts, dtype=np.float32)[order]
        relative = np.array(lengths)[self._texts] * self.size / max(sum(lengths), 1)
        saturation = frequency * (k1 + 1) / (frequency + k1 * (1 - b + b * relative))
        self._weights = (saturation * self._rarity[numbers[order]]).astype(np.float32)

    def scores(self, query: str) -> Scores:
        """One score for each text; 0 where it shares no term with the query."""
        scores = np.zeros(self.size, dtype=np.float32)
        for term in dict.fromkeys(terms(query)):
            if (number := self._numbers.get(term)) is not None:
                postings = slice(self._starts[number], self._starts[number + 1])
                scores[self._texts[postings]] += self._weights[postings]
        return scores

    def search(self, query: str, k: int = 10) -> list[Hit]:
        return [hit for hit in best_hits(self.scores(query), k) if hit.score > 0]

    def rarity(self, term: str) -> float:
        """The inverse document frequency of one of `terms(...)`."""
        number = self._numbers.get(term)
        return float(np.log(2 * self.size + 2) if number is None else self._rarity[number])

    def __contains__(self, term: str) -> bool:
        return term in self._numbers
