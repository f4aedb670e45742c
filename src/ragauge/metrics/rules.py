"""Metrics that need no model."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.metrics import guards
from ragauge.metrics.base import Metric, metric

PATTERN_SECONDS = 1.0
ARTICLES = frozenset({"a", "an", "the"})
# Scripts without spaces count by character. A number keeps its sign and decimal point.
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]|(?:(?<!\w)-)?\d+(?:[.,]\d+)*(?!\w)"
    r"|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+(?:['’]\p{Latin}+|[+#]+)?",
    regex.V1,
)
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
AGAINST_REFERENCE = {
    "reads": ("answer", "reference"),
    "guards": (guards.has_reference, guards.zero_if_empty_answer),
}


def _words(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return list(_WORD.findall(_THOUSANDS.sub("", folded)))


def _answer_words(text: str) -> list[str]:
    words = _words(text)
    return [word for word in words if word not in ARTICLES] or words or [text.strip()]


@metric(binary=True, **AGAINST_REFERENCE)
def exact_match(sample: Sample) -> bool:
    """Whether the answer is a reference, ignoring case, punctuation and articles."""
    return _answer_words(sample.answer or "") in map(_answer_words, sample.references)


@metric(**AGAINST_REFERENCE)
def token_f1(sample: Sample) -> float:
    """F1 of the words shared with the nearest reference."""
    given = Counter(_answer_words(sample.answer or ""))
    wanted = (Counter(_answer_words(reference)) for reference in sample.references)
    return max(2 * (given & gold).total() / (given.total() + gold.total()) for gold in wanted)


@metric(reads=("tools", "expected_tools"), binary=True)
def tool_accuracy(sample: Sample) -> Score:
    """Whether the agent used just the tools expected, in any order."""
    if sample.expected_tools is None:
        return Score.skipped("the row expects no particular tool")
    used, expected = set(sample.tools or ()), set(sample.expected_tools)
    faults = [
        f"{fault}: {', '.join(sorted(tools))}"
        for fault, tools in (("not used", expected - used), ("not expected", used - expected))
        if tools
    ]
    return Score.of(not faults, "; ".join(faults) or "it used the expected tools")


class KeywordDensity(Metric):
    """Keyword words ÷ answer words. With a `threshold`, whether the density reaches it."""

    reads = ("answer",)

    def __init__(
        self,
        keywords: str | Sequence[str],
        threshold: float | None = None,
        name: str = "keyword_density",
    ) -> None:
        self.name, self.threshold, self.binary = name, threshold, threshold is not None
        self.phrases = [words for keyword in _listed(keywords) if (words := _words(keyword))]
        if not self.phrases:
            raise InputError(f'The metric "{name}" needs at least one keyword.')
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f'The threshold of "{name}" is a share from 0 to 1, not {threshold}.')

    def score(self, sample: Sample) -> Score:
        words = _words(sample.answer or "")
        covered = {
            start + offset
            for phrase in self.phrases
            for start in range(len(words))
            if words[start : start + len(phrase)] == phrase
            for offset in range(len(phrase))
        }
        density = len(covered) / max(len(words), 1)
        reason = f"{len(covered)} of {len(words)} words are keywords"
        return Score.of(density if self.threshold is None else density >= self.threshold, reason)


class Regex(Metric):
    """Whether the answer matches every `required` pattern, and no `forbidden` one."""

    reads = ("answer",)
    binary = True

    def __init__(
        self,
        required: str | Sequence[str] = (),
        forbidden: str | Sequence[str] = (),
        name: str = "regex",
    ) -> None:
        self.name = name
        self.required = [self._compile(pattern) for pattern in _listed(required)]
        self.forbidden = [self._compile(pattern) for pattern in _listed(forbidden)]
        if not self.required and not self.forbidden:
            raise InputError(f'The metric "{name}" needs a required or a forbidden pattern.')

    def score(self, sample: Sample) -> Score:
        def search(pattern: regex.Pattern[str]) -> regex.Match[str] | None:
            return pattern.search(sample.answer or "", timeout=PATTERN_SECONDS)

        try:
            faults = [f"lacks {each.pattern}" for each in self.required if not search(each)]
            faults += [f"has {each.pattern}" for each in self.forbidden if search(each)]
        except TimeoutError:
            return Score.failed(f"a pattern ran for over {PATTERN_SECONDS:g} s; simplify it")
        return Score.of(not faults, "; ".join(faults) or "every pattern holds")

    def _compile(self, pattern: str) -> regex.Pattern[str]:
        try:
            return regex.compile(pattern)
        except regex.error as error:
            raise InputError(f'The pattern {pattern} of "{self.name}" is bad: {error}') from error


def _listed(given: str | Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given
