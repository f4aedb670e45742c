"""Passages, indexed so that each claim's evidence is found however long they are."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from ragauge.judges.local.support.lexicon import load_lexicon
from ragauge.judges.local.support.terms import stems_of, terms_of
from ragauge.models.runtime.arrays import Floats
from ragauge.text.numbers import Number, find_numbers, stated_scale
from ragauge.text.statements import Statement, read_statements

MOST_WORDS = 105
"""The encoder's time goes by the length of what it reads."""
ENOUGH_WORDS = 50
_ENOUGH_FOR_PARAPHRASE = 80

_CANDIDATES = 24
_SIMILAR = 10
_BY_MEANING = 6.0  # A sentence encoder's cosine counts for several shared words.
_MOST_POSTINGS = 400  # A word in more statements than this does not help to choose among them.
_MOST_VOCABULARY = 4000
_ALIKE = 0.5
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_LEANS_BACK = re.compile(
    r"(?:\w+[, ]+){0,2}(?:it|its|they|their|he|his|she|her|this|these|both)\b", re.IGNORECASE
)


class Line(NamedTuple):
    """A statement of the passage at index `passage`."""

    passage: int
    statement: Statement
    terms: list[str]
    numbers: list[Number]


class Match(NamedTuple):
    """How a claim's distinct `terms` meet the source.

    `lines` are the evidence, the most useful first. `credit[i, j]` is 1 where the i-th of them
    has term j, and less where it has a similar word. `nearest` is each term's similarity to the
    closest word anywhere in the source.
    """

    terms: list[str]
    weights: Floats
    lines: list[int]
    credit: Floats
    nearest: Floats

    @property
    def coverage(self) -> float:
        """The share of the claim that the lines hold between them."""
        return float(self._covered()[-1])

    def telling(self, least: float) -> list[int]:
        """The first line, and those that add at least this share of the claim."""
        gains = np.diff(self._covered())
        return [line for row, line in enumerate(self.lines) if not row or gains[row] >= least]

    def _covered(self) -> Floats:
        held = np.maximum.accumulate(np.vstack([np.zeros(len(self.terms)), self.credit]))
        return held @ self.weights / max(self.weights.sum(), 1e-6)


class Source:
    """The lexicon knows English only. With `embed`, lines are found by meaning in any language."""

    def __init__(
        self, passages: Sequence[str], embed: Callable[[Sequence[str]], Floats] | None = None
    ) -> None:
        self.lexicon, self._embed = load_lexicon(), embed
        distinct = {
            (number, statement.text or statement.start): (number, statement)
            for number, passage in enumerate(passages)
            for statement in reversed(read_statements(passage))
        }
        statements = sorted(distinct.values(), key=lambda item: (item[0], item[1].start))
        scales = [stated_scale(passage) for passage in passages]
        self.lines = []
        for number, statement in statements:
            figures = find_numbers(statement.text, scales[number])
            self.lines.append(Line(number, statement, terms_of(statement.text, figures), figures))
        self.postings: dict[str, list[int]] = defaultdict(list)
        for position, line in enumerate(self.lines):
            for term in dict.fromkeys(line.terms):
                self.postings[term].append(position)

    @cached_property
    def length(self) -> int:
        return sum(_length(line.statement.text) for line in self.lines)

    @cached_property
    def bigrams(self) -> set[tuple[str, str]]:
        return {pair for line in self.lines for pair in pairwise(line.terms)}

    def match(self, text: str, claim: list[str], hints: Sequence[str] = ()) -> Match:
        """The evidence for a claim's terms. `hints`, from the question, only break ties."""
        terms = list(dict.fromkeys(claim))
        spread = np.log([max(len(self.postings.get(term, ())), 1) for term in terms])
        weights = (self.lexicon.rarity(terms) / (1 + 0.25 * spread)).astype(np.float32)
        alike, nearest = self._alike(terms)
        gist = self._gist(text, terms, weights)
        candidates = self._candidates(alike, weights, gist)
        credit = np.zeros((len(candidates), len(terms)), np.float32)
        bonus = np.zeros(len(candidates))
        pairs, hinted = set(pairwise(claim)), set(hints) - set(terms)
        for row, position in enumerate(candidates):
            held = self.lines[position].terms
            present = set(held)
            credit[row] = [
                max((worth for word, worth in each.items() if word in present), default=0)
                for each in alike
            ]
            bonus[row] = 0.1 * len(pairs & set(pairwise(held))) + 0.03 * len(hinted & present)
        chosen = self._cover(candidates, credit * weights, bonus + gist[candidates], weights.sum())
        lines = [candidates[row] for row in chosen]
        return Match(terms, weights, lines, credit[chosen], nearest)

    def premise(self, match: Match, lines: Sequence[int]) -> str:
        """Some of the evidence as running text, with the sentences that its pronouns lean on."""
        said = {position: self._excerpt(position, match) for position in lines}
        room = MOST_WORDS - sum(map(_length, said.values()))
        for position in lines:
            line, before = self.lines[position], self.lines[position - 1]
            follows = position and before.passage == line.passage and position - 1 not in said
            leans = _LEANS_BACK.match(line.statement.text) or _length(before.statement.text) <= 6
            fits = line.statement.is_prose and 0 < _length(before.statement.text) <= room
            if follows and leans and fits:
                said[position - 1] = before.statement.text
                room -= _length(before.statement.text)
        parts = []
        for lead, run in groupby(
            sorted(said), lambda position: self.lines[position].statement.lead
        ):
            parts += [lead, *(said[at] + "." * said[at][-1].isalnum() for at in run)]
        return " ".join(filter(None, parts))

    @cached_property
    def _vocabulary(self) -> tuple[list[str], Floats]:
        words = [term for term in self.postings if term in self.lexicon][:_MOST_VOCABULARY]
        return words, self.lexicon.vectors(words)

    @cached_property
    def _line_vectors(self) -> Floats:
        lines = self.lines[:_MOST_VOCABULARY]
        if self._embed and lines:
            return self._embed([line.statement.text for line in lines])
        vectors = [
            self.lexicon.blend(line.terms, self.lexicon.rarity(line.terms)) for line in lines
        ]
        return np.stack(vectors) if lines else self.lexicon.vectors([])

    def _gist(self, text: str, terms: list[str], weights: Floats) -> Floats:
        """How near each line is to the claim in meaning, for claims in words of their own."""
        if self._embed and self.lines:
            near = _BY_MEANING * (self._line_vectors * self._embed([text])).sum(axis=1)
        else:
            wording = weights * [len(self.postings.get(term, ())) <= 3 for term in terms]
            claim = self.lexicon.blend(terms, wording + 0.2 * weights)
            near = self.lexicon.similarity(claim[None], self._line_vectors)[0]
        return np.pad(near, (0, len(self.lines) - len(near)))

    def _alike(self, terms: list[str]) -> tuple[list[dict[str, float]], Floats]:
        """For each term: the source's words that may stand for it, with their worth."""
        alike = [{term: 1.0} if term in self.postings else {} for term in terms]
        nearest = np.array([len(each) for each in alike], np.float32)
        words, vectors = self._vocabulary
        if words:
            similarity = self.lexicon.similarity(self.lexicon.vectors(terms), vectors)
            nearest = np.maximum(nearest, similarity.max(axis=1).clip(0, 1))
            for row, column in np.argwhere(similarity >= _ALIKE):
                alike[row].setdefault(words[column], 0.8 * float(similarity[row, column]))
        return alike, nearest

    def _candidates(
        self, alike: list[dict[str, float]], weights: Floats, gist: Floats
    ) -> list[int]:
        scores: Counter[int] = Counter()
        rarest_holders = []
        for words, weight in zip(alike, weights.tolist(), strict=True):
            holders = {
                position: worth * weight
                for word, worth in sorted(words.items(), key=lambda item: item[1])
                for position in self.postings[word][:_MOST_POSTINGS]
            }
            scores.update(holders)
            rarest_holders.append(holders)
        best = heapq.nlargest(_CANDIDATES, scores, key=scores.__getitem__)
        # Each term's best line is kept too, or many near-copies could crowd it out.
        own = [max(each, key=lambda at: (each[at], scores[at])) for each in rarest_holders if each]
        similar = np.argsort(-gist, kind="stable")[:_SIMILAR].tolist()
        found = dict.fromkeys([*best, *own, *similar])
        return [position for position in found if self.lines[position].statement.text]

    def _cover(
        self, candidates: list[int], worth: Floats, bonus: NDArray[np.floating], total: float
    ) -> list[int]:
        """Greedily, the rows that add most of what the claim says and is not yet covered."""
        lengths = np.array([self._cost(position) for position in candidates])
        relevance = worth.sum(axis=1) + bonus
        is_prose = np.array([self.lines[at].statement.is_prose for at in candidates], bool)
        is_close = (relevance >= 0.7 * relevance.max(initial=0)) & (worth.sum(axis=1) >= total / 3)
        may_fill = is_prose | is_close
        covered = np.zeros(worth.shape[1])
        chosen: list[int] = []
        is_open = np.ones(len(candidates), bool)
        while is_open.any():
            gain = np.maximum(worth - covered, 0).sum(axis=1)
            used = lengths[chosen].sum()
            # A claim in words of its own needs more to be read, as its evidence is less sure.
            enough = ENOUGH_WORDS if covered.sum() >= 0.6 * total else _ENOUGH_FOR_PARAPHRASE
            fills = may_fill & (used + lengths / 2 <= enough * np.where(is_prose, 1, 0.6))
            is_open &= (gain > 0.12) | fills | (not chosen)
            is_open &= used + lengths <= MOST_WORDS
            if not is_open.any():
                break
            taken = {candidates[row] + step for row in chosen for step in (-1, 1)}
            adjoins = np.array([position in taken for position in candidates])
            merit = gain + 0.3 * relevance + 0.15 * adjoins - 0.002 * lengths
            best = int(np.where(is_open, merit, -np.inf).argmax())
            chosen.append(best)
            is_open[best] = False
            covered = np.maximum(covered, worth[best])
        return chosen

    def _cost(self, position: int) -> int:
        return min(_length(self.lines[position].statement.text), 2 * MOST_WORDS // 3)

    def _excerpt(self, position: int, match: Match) -> str:
        """A statement, or of a very long one the stretch that has most of the claim."""
        text, width = self.lines[position].statement.text, self._cost(position)
        tokens, wanted = text.split(), set(match.terms)
        if len(tokens) <= width:
            return text
        hits = [not wanted.isdisjoint(stems_of(token)) for token in tokens]
        centred = np.convolve(hits, np.hanning(width) + 3, "valid")
        start = int(centred.argmax())
        return " ".join(tokens[start : start + width])


def _length(text: str) -> int:
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED.findall(text)) // 2)
