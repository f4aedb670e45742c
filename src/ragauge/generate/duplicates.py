"""Whether a question has been asked already, in the same words or in others."""

from collections import Counter, defaultdict

from ragauge.search.bm25 import terms
from ragauge.text.words import words

SAME_WORDS = 0.85
SAME_ANSWER = 0.7
RELATED_WORDS = 0.35


class Asked:
    """A repeat has nearly the same words; or related words, and nearly the same answer."""

    def __init__(self) -> None:
        self._rows: list[tuple[set[str], set[str]]] = []
        self._holders: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, question: str, reference: str | None) -> None:
        asked = _terms(question)
        for term in asked:
            self._holders[term].append(len(self._rows))
        self._rows.append((asked, set(terms(reference or "")) - asked))

    def has(self, question: str, reference: str | None) -> bool:
        asked = _terms(question)
        answer = set(terms(reference or "")) - asked
        shared = Counter(row for term in asked for row in self._holders.get(term, ()))
        for row, count in shared.items():
            other_asked, other_answer = self._rows[row]
            likeness = count / (len(asked) + len(other_asked) - count)
            same_answer = len(answer & other_answer) > SAME_ANSWER * len(answer | other_answer)
            if likeness >= (RELATED_WORDS if same_answer else SAME_WORDS):
                return True
        return False


def _terms(question: str) -> set[str]:
    return set(terms(question) or words(question))
