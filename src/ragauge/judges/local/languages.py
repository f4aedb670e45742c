"""Which languages a sample is in, and what the local judge can be trusted with in each."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from ragauge.core.findings import Need
from ragauge.core.sample import Sample
from ragauge.text.language import ENGLISH, language_of

# On real German answers, the verdicts on claims were near chance. In Chinese none were to be had.
_UNRELIABLE = Need.ANSWER_SUPPORT | Need.ANSWER_SOURCES | Need.REFERENCE_ENTITIES
SERVED = dict.fromkeys(("German", "Chinese"), ~_UNRELIABLE)
"""What was measured in each language with the multilingual models, and found to work."""

_ANY_LANGUAGE = Need.SIMILARITY
_STRAY_SHARE = 1 / 3


class Reading:
    """The languages of a sample's fields, each found when first asked for."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample

    def foreign_languages(self, fields: Collection[str]) -> set[str]:
        """Those other than English that these fields are in."""
        return {language for field in fields for language in self._by_field.get(field, ())} - {
            ENGLISH
        }

    @cached_property
    def _by_field(self) -> dict[str, set[str]]:
        sample = self._sample
        return {
            "question": {language_of(sample.question or "")},
            "answer": {language_of(sample.answer or "")},
            "reference": _main_languages(sample.references),
            "contexts": _main_languages(sample.contexts or ()),
        }


def refusal(need: Need, languages: Collection[str]) -> str | None:
    """Why the need cannot be answered for text in these languages."""
    for language in sorted(languages):
        if need not in SERVED.get(language, _ANY_LANGUAGE):
            return (
                f"the text is in {language}, where the local judge cannot be relied on for this "
                "metric: use an LLM judge, as in --judge openai:MODEL"
            )
    return None


def _main_languages(texts: Collection[str]) -> set[str]:
    """One stray passage or alias in another language does not change what a row is in."""
    counts = Counter(language_of(text) for text in texts if text.strip())
    return {name for name, count in counts.items() if count >= _STRAY_SHARE * counts.total()}
