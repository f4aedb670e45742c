"""Which sections to ask about, and in what order: the expert's topics first, documents in turn."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from ragauge.generate.corpus import Corpus
from ragauge.search.bm25 import terms

T = TypeVar("T")

SECTIONS_A_KEYWORD = 200
_LEGAL_FORMULA = re.compile(r"(?i)\b(shall|here(?:by|in|of|to|under)|there(?:of|to)|pursuant)\b")
_BOILERPLATE = re.compile(
    r"(?i)table of contents|^index|exhibit|signature|certification|forward-looking|"
    r"securities and exchange commission|incorporated by reference|inhaltsverzeichnis|impressum"
)


class Topic(NamedTuple):
    """A section to ask about. `keyword` is the expert's word that led to it, if one did."""

    section: int
    keyword: str = ""


class Pair(NamedTuple):
    """Two sections, and the term that they share."""

    first: Topic
    second: int
    term: str


class Planner:
    """The same seed gives the same plan, so a rerun meets its cached replies."""

    def __init__(self, corpus: Corpus, keywords: Sequence[str] = (), seed: int = 0) -> None:
        self.corpus = corpus
        self.keywords = keywords
        self._seed = seed
        self._neighbours = corpus.graph.neighbours()
        self._worth = [self._worth_asking(section) for section in range(len(corpus.graph.sections))]
        self._matches = {keyword: self._sections_about(keyword) for keyword in keywords}

    @property
    def unmatched_keywords(self) -> list[str]:
        return [keyword for keyword, sections in self._matches.items() if not sections]

    def topics(self, purpose: str) -> list[Topic]:
        """Every section once. Each `purpose` has its own order, so scenarios cover more ground."""
        draw = random.Random(f"{self._seed} {purpose}")
        # A weighted shuffle: a section of twice the worth is twice as likely to come next.
        keys = [draw.expovariate(worth) for worth in self._worth]

        def spread(sections: Iterable[int]) -> Iterator[int]:
            by_source: defaultdict[str, list[int]] = defaultdict(list)
            for section in sorted(sections, key=keys.__getitem__):
                by_source[self.corpus.document(section).source].append(section)
            return in_turn(by_source.values())

        steered = in_turn(
            [Topic(section, keyword) for section in spread(sections)]
            for keyword, sections in self._matches.items()
        )
        ordered: dict[int, Topic] = {}
        for topic in (*steered, *map(Topic, spread(range(len(keys))))):
            ordered.setdefault(topic.section, topic)
        return list(ordered.values())

    def shuffled(self, items: Sequence[T], purpose: str) -> list[T]:
        return random.Random(f"{self._seed} {purpose}").sample(items, len(items))

    def pairs(self, purpose: str, *, apart: bool) -> Iterator[Pair]:
        """Linked sections that do not repeat each other.

        With `apart`, those of different documents come first, as two readings of one term need.
        """
        used: set[frozenset[int]] = set()
        source = [self.corpus.document(number).source for number in range(len(self._worth))]
        for _ in range(3):  # a small corpus needs each section's second and third links too
            for topic in self.topics(purpose):
                here = topic.section
                choices = [
                    (link.weight * self._worth[other], other, link.shared[0])
                    for other, link in self._neighbours[here]
                    if frozenset((here, other)) not in used and not self._repeats(here, other)
                ]
                choices.sort(key=lambda item: (apart and source[item[1]] == source[here], -item[0]))
                for _, other, term in choices[:1]:
                    used.add(frozenset((here, other)))
                    yield Pair(topic, other, term)

    def _repeats(self, one: int, other: int) -> bool:
        first, second = (set(terms(self.corpus.text(self.corpus.whole(n)))) for n in (one, other))
        return len(first & second) > 0.6 * min(len(first), len(second))

    def _sections_about(self, keyword: str) -> list[int]:
        corpus = self.corpus
        hits = corpus.search(keyword, SECTIONS_A_KEYWORD)
        whole = [hit for hit in hits if corpus.coverage(keyword, corpus.searchable(hit)) > 0.99]
        return list(dict.fromkeys(hit.section for hit in whole))

    def _worth_asking(self, section: int) -> float:
        """Low for scraps and boilerplate; never 0, since some corpora hold nothing else."""
        text = self.corpus.text(self.corpus.whole(section))
        headings = self.corpus.graph.sections[section].headings
        worth = min(max(len(text), 1) / 500, 1) ** 2
        if any(map(_BOILERPLATE.search, headings[-1:])) or len(_BOILERPLATE.findall(text)) > 1:
            worth *= 0.02
        return worth * 0.1 ** min(len(_LEGAL_FORMULA.findall(text)), 3)


def in_turn(groups: Iterable[Sequence[T]]) -> Iterator[T]:
    """The first of each group, then the second of each, and so on."""
    waiting = [iter(group) for group in groups]
    while waiting:
        going_on = []
        for group in waiting:
            for item in islice(group, 1):
                going_on.append(group)
                yield item
        waiting = going_on
