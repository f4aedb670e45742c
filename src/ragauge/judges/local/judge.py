"""The judge that needs no key and no network: what it is asked, and what it remembers."""

import json
from functools import cached_property
from typing import Any

import msgspec

from ragauge.core.cache import Cache, digest
from ragauge.core.errors import InputError
from ragauge.core.findings import Findings, Inquiry, Need
from ragauge.core.loops import in_thread
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge
from ragauge.judges.local.examination import READS, Examination, explaining_contexts
from ragauge.judges.local.heads import HEADS_FILE
from ragauge.judges.local.kit import Kit
from ragauge.judges.local.languages import Reading, refusal
from ragauge.judges.references import closest_reference
from ragauge.models.runtime.local_model import THREADS

RULES_VERSION = 4
"""Raise this with any change to the code that can change a finding."""

_DECODER = msgspec.json.Decoder(Findings)


class LocalJudge(Judge):
    """Caches each finding under the fields that it reads, and each row's findings as a whole.

    So a new answer to the same retrieval redoes only what reads the answer, and an unchanged row
    costs one look-up.
    """

    concurrency = THREADS + 1

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._english, self._multilingual = Kit.english(), Kit.multilingual()

    @cached_property
    def info(self) -> JudgeInfo:
        models = self._english.identity
        heads = json.loads(HEADS_FILE.read_bytes())
        version = digest(RULES_VERSION, heads, models, self._multilingual.identity)
        named = dict(zip(("entailment", "reranker", "embedder"), models, strict=True))
        return JudgeInfo("local", version[:8], named)

    def check(self, inquiry: Inquiry) -> None:
        if Need.RATINGS in inquiry.needs:
            names = ", ".join(rubric.name for rubric in inquiry.rubrics) or "A rubric"
            raise InputError(
                f"{names}: a rubric is rated by an LLM, which the local judge is not. Name one, "
                "as in --judge openai:MODEL or --judge ollama:MODEL."
            )

    async def find(self, sample: Sample, inquiry: Inquiry) -> Findings:
        key = digest(self.info.version, inquiry.needs.value, list(_fields(sample).values()))
        if (kept := self._cache.get(key)) is not None:
            return _DECODER.decode(kept)
        found = await in_thread(lambda: self._examine(sample, inquiry.needs))
        self._cache.put(key, msgspec.json.encode(found).decode())
        return found

    def _examine(self, sample: Sample, needs: Need) -> Findings:
        fields, reading = _fields(sample), Reading(sample)
        examinations: dict[str, Examination] = {}
        answers: dict[str, Any] = {}
        failures = {}
        for need in needs:
            languages = reading.foreign_languages(READS[need])
            if reason := refusal(need, languages):
                failures[need.field] = reason
                continue
            kit = self._multilingual if languages else self._english
            key = digest(self.info.version, need.field, kit.name, [fields[f] for f in READS[need]])
            if (kept := self._cache.get(key)) is None:
                examination = examinations.setdefault(kit.name, Examination(sample, kit))
                kept = msgspec.json.encode(getattr(examination, need.field)).decode()
                self._cache.put(key, kept)
            answers[need.field] = json.loads(kept)
        return msgspec.convert({**answers, "failures": failures}, Findings)


def _fields(sample: Sample) -> dict[str, Any]:
    """All that this judge may read."""
    return {
        "question": (sample.question, sample.history),
        "contexts": [chunk.to_record() for chunk in sample.contexts or ()],
        "explaining contexts": explaining_contexts(sample),
        "answer": sample.answer,
        "reference": sample.references,
        "closest reference": closest_reference(sample),
        "ambiguity": sample.is_ambiguous,
    }
