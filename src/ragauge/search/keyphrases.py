"""Each text's keyphrases: runs of content words that it uses often, and other texts seldom."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from ragauge.text.words import STOP_WORDS

LONGEST = 3
_TOKEN = regex.compile(r"\p{Han}+|\p{L}[\p{L}\p{M}]*(?:[-&]\p{L}+)*|[^\s\p{L}]+|\n")
_HAN = regex.compile(r"\p{Han}")
_EMPTY_WORDS = STOP_WORDS | frozenset(
    """
    include includes included including related primarily compared following certain based using
    use used million billion thousand percent approximately respectively due shall see total new
    year years ended made make makes like get gets two three first second third fourth quarter
    fiscal increased decreased partially offset
    der die das den dem des ein eine einer eines einem einen und oder aber auch als wie von vom zu
    zum zur mit für auf aus bei nach über unter durch gegen im am um ist sind war waren wird werden
    wurde wurden hat haben hatte nicht sich sie er es dass diese dieser dieses sein seine ihre
    le la les un une et du de dans pour par sur est que qui au aux el los las del en y con una por
    """.split()
)


def find_keyphrases(texts: Sequence[str], each: int = 6) -> list[tuple[str, ...]]:
    """In lower case, the best first. A phrase of several words must recur somewhere to count."""
    counted = [Counter(_candidates(text)) for text in texts]
    spread: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    for counts in counted:
        spread.update(counts.keys())
        uses.update(counts)
    # In any language, a word that most texts hold is a function word.
    common = {word for word, held in spread.items() if held > max(len(texts) / 2, 10)}

    def weight(phrase: str, count: int) -> float:
        parts = phrase.split()
        if parts[0] in common or parts[-1] in common or (len(parts) > 1 and uses[phrase] < 2):
            return 0
        rarity = math.log(1 + len(texts) / (spread[phrase] + 1))
        recurs = 1 if uses[phrase] > 1 else 0.3
        return (1 + math.log(count)) * rarity * recurs * min(len(parts), 2.2)

    found = []
    for counts in counted:
        weights = {phrase: weight(phrase, count) for phrase, count in counts.items()}
        chosen: list[str] = []
        for phrase in sorted(weights, key=weights.__getitem__, reverse=True):
            if len(chosen) == each or not weights[phrase]:
                break
            if not any(_overlap(phrase, other) for other in chosen):
                chosen.append(phrase)
        found.append(tuple(chosen))
    return found


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one or len(set(one.split()) & set(other.split())) > 1


def _candidates(text: str) -> Iterator[str]:
    run: list[str] = []
    for token in _TOKEN.findall(text.lower()):
        if not token.isascii() and _HAN.match(token):
            sizes = range(2, 5)
            yield from (token[at : at + n] for n in sizes for at in range(len(token) - n + 1))
        elif token[0].isalpha() and len(token) > 2 and token not in _EMPTY_WORDS:
            run = [*run[1 - LONGEST :], token]
            yield from (" ".join(run[at:]) for at in range(len(run)))
            continue
        run = []
