"""Why a row fails. Each failing row gets one cause, and retrieval is blamed first."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ragauge.core.sample import Sample
from ragauge.core.score import DECLINED, EMPTY_ANSWER, Score


class Cause(NamedTuple):
    title: str
    remedy: str


CAUSES = {
    "nothing_relevant": Cause(
        "Nothing relevant was retrieved",
        "Check that the document is indexed. With precision and recall both low, try hybrid "
        "search or a stronger embedding model; if users' words differ from the documents', HyDE.",
    ),
    "partly_retrieved": Cause(
        "Retrieval missed part of the answer",
        "Retrieve more chunks, or split the question into one search for each part; try HyDE.",
    ),
    "split_across_chunks": Cause(
        "The answer is split across chunks",
        "Use parent-child chunks, or larger chunks that overlap and end with their sentences.",
    ),
    "buried": Cause(
        "The relevant chunk is buried, or drowned in noise",
        "Add reranking with a cross-encoder, and pass fewer chunks to the model.",
    ),
    "invented": Cause(
        "It had the context, and invented",
        "In the prompt, allow only what the context says and ask for citations; lower the "
        "temperature.",
    ),
    "declined": Cause(
        "It had the context, and declined",
        "Soften the prompt's rule on declining, and allow partial answers.",
    ),
    "incomplete": Cause(
        "The answer is incomplete or wrong",
        "In the prompt, ask for every part of the question; raise the limit on output. If it "
        "gives a wrong fact, check which chunk it came from.",
    ),
    "off_question": Cause(
        "The answer is off the question",
        "Put the question last in the prompt and ask for a direct answer; rewrite follow-ups.",
    ),
    "answered_unanswerable": Cause(
        "It answered the unanswerable",
        "Tell it in the prompt to say when the context holds no answer; drop low-scoring chunks.",
    ),
}
CUSTOMARY_TARGETS = {"hit_rate@5": 0.90, "precision@3": 0.60, "mrr": 0.70, "ndcg@5": 0.65}

TOP_RANKS = 3
CROWD_OF_CHUNKS = 8
CUT_WORDS = 3  # this many words of a gold passage at a chunk's edge are no coincidence


class _Row:
    """A row's scores, read as answers to the questions of diagnosis. `None` is unknown."""

    def __init__(self, sample: Sample, scores: Mapping[str, Score]) -> None:
        self.sample, self.scores = sample, scores
        self.values = {name: s.value for name, s in scores.items() if s.value is not None}
        reasons = {score.reason for score in scores.values()}
        self.declines = DECLINED.reason in reasons or (
            sample.answerable is True and self.values.get("abstention") == 0
        )
        self.is_empty = EMPTY_ANSWER.reason in reasons
        self.invents = self.falls_short("grounded", "faithfulness", "factual_consistency")
        self.is_off = self.falls_short("answer_relevance")
        self.is_incomplete = self.falls_short("correct", "completeness")
        self.answers_badly = (
            self.declines or self.is_empty or self.invents or self.is_off or self.is_incomplete
        )
        self.answers_well = not self.answers_badly and "correct" in self.values

    def falls_short(self, *names: str) -> bool:
        return any(self.values.get(name, 1) < 1 for name in names)

    def best(self, *families: str) -> float | None:
        """The highest value among metrics such as recall@5 and recall@10."""
        found = [v for name, v in self.values.items() if name.partition("@")[0] in families]
        return max(found, default=None)


def diagnose(sample: Sample, scores: Mapping[str, Score]) -> str | None:
    """A key of `CAUSES`, or `None` for a row with no known fault."""
    row = _Row(sample, scores)
    if not row.values and not row.declines:
        return None
    if sample.answerable is False:
        answered = row.falls_short("abstention") or row.invents or row.is_incomplete
        return "answered_unanswerable" if answered and not row.is_empty else None
    return _retrieval_cause(row) or _answer_cause(row)


def _retrieval_cause(row: _Row) -> str | None:
    hit = row.best("mrr", "hit_rate", "recall", "precision", "ndcg", "map")
    gold_recall, text_recall = row.best("recall"), row.values.get("context_recall")
    # Gold ids seldom list every passage that would serve, so the text has the last word.
    has_it_all = text_recall == 1 or (text_recall is None and gold_recall == 1)

    if not row.answers_well and _is_split(row):
        return "split_across_chunks"
    if hit is None:
        judged = row.best("context_recall", "context_precision", "answerability")
        judged = row.values.get("context_relevance") if judged is None else judged
        found_nothing = judged == 0 and (row.answers_badly or row.sample.answer is None)
    else:
        found_nothing = hit == 0 and not text_recall
    if found_nothing or (row.answers_badly and row.sample.contexts == ()):
        return "nothing_relevant"
    if _is_buried(row) and (has_it_all or gold_recall in (None, 0, 1)):
        return "buried"
    if not has_it_all and not row.answers_well:
        missed_gold = gold_recall is not None and gold_recall < 1
        missed_text = gold_recall is None and text_recall is not None
        if missed_gold or (missed_text and (row.answers_badly or row.sample.answer is None)):
            return "partly_retrieved"
    return None


def _answer_cause(row: _Row) -> str | None:
    if row.declines:
        return "declined"
    if row.is_empty:
        return "incomplete"
    if row.is_off and row.values.get("correct") != 1:
        return "off_question"
    if row.invents:
        return "invented"
    return "incomplete" if row.is_incomplete else None


def _is_buried(row: _Row) -> bool:
    if reciprocal_rank := row.values.get("mrr"):
        too_deep = reciprocal_rank < 1 / TOP_RANKS - 1e-9
    else:
        too_deep = 0 < row.values.get("context_precision", 0) < 1 / TOP_RANKS - 1e-9
    crowded = len(row.sample.contexts or ()) >= CROWD_OF_CHUNKS
    misled = row.is_incomplete and not row.invents and not row.declines
    return too_deep or (crowded and misled and row.values.get("context_relevance", 1) <= 0.25)


def _is_split(row: _Row) -> bool:
    """Whether a chunk's edge runs through a gold passage, and no one chunk has the answer."""
    if not row.sample.reference_contexts or not row.sample.contexts:
        return False
    if (recall := row.scores.get("context_recall")) and recall.value == 1:
        sources = [{each.context for each in claim.evidence or ()} for claim in recall.claims or ()]
        if sources and set.intersection(*sources):
            return False
    chunks = [_spaced(chunk) for chunk in row.sample.contexts]
    return any(
        not any(passage in chunk for chunk in chunks)
        and any(_cuts(chunk, passage) for chunk in chunks)
        for passage in map(_spaced, row.sample.reference_contexts)
    )


def _cuts(chunk: str, passage: str) -> bool:
    """Whether the chunk is a piece of the passage, ends with its head or starts with its tail."""
    words = passage.split()
    if len(words) <= CUT_WORDS or chunk.count(" ") <= CUT_WORDS:
        return False
    head, tail = (f" {' '.join(edge)} " for edge in (words[:CUT_WORDS], words[-CUT_WORDS:]))
    ends_with_head = head in chunk and passage.startswith(chunk[chunk.rindex(head) :])
    starts_with_tail = tail in chunk and passage.endswith(chunk[: chunk.index(tail) + len(tail)])
    return chunk in passage or ends_with_head or starts_with_tail


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


_WORD = re.compile(r"\w+")
