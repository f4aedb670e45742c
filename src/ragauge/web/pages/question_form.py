"""A golden row as the review form edits it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from starlette.datastructures import FormData

from ragauge.core.errors import InputError
from ragauge.core.sample import Chunk, Sample

EQUIVALENTS = "equivalent_contexts"


def edited(sample: Sample, form: FormData) -> Sample:
    """The sample with the form's texts. A box that was emptied removes its text."""
    question = _typed(form.getlist("question"), [sample.question or ""])[0]
    references = [text for text in _typed(form.getlist("reference"), sample.references) if text]
    old = sample.reference_contexts or ()
    typed = _typed(form.getlist("passage"), old)
    passages = [_reworded(was, text) for was, text in zip_longest(old, typed) if text]
    answerable = "unanswerable" not in form

    metadata = dict(sample.metadata)
    if isinstance(equivalents := metadata.get(EQUIVALENTS), list):
        # Each names its passage by position, which a removal shifts.
        kept = [place for place, text in enumerate(typed) if text]
        metadata[EQUIVALENTS] = [
            each | {"same_as": kept.index(each["same_as"])}
            for each in equivalents
            if isinstance(each, dict) and each.get("same_as") in kept
        ]
    return replace(
        sample,
        question=question,
        reference=references[0] if len(references) == 1 else tuple(references) or None,
        reference_contexts=tuple(passages) or None,
        answerable=None if answerable and sample.answerable is None else answerable,
        metadata=metadata,
    )


def check_complete(sample: Sample) -> None:
    if not sample.question:
        raise InputError("A row needs a question.")


def _typed(fields: Iterable[object], before: Sequence[str]) -> list[str]:
    """Browsers rewrite line ends, so a text that differs in no other way stays as it was."""
    pairs = zip_longest(map(str, fields), before, fillvalue="")
    return [old if _tidy(new) == _tidy(old) else _tidy(new) for new, old in pairs]


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _reworded(passage: Chunk | None, text: str) -> Chunk:
    if passage is None:
        return Chunk(text)
    return Chunk(text, passage.id, passage.source, passage.page, passage.score)
