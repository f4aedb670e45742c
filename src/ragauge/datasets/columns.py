"""Which column is which field."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from ragauge.core.errors import InputError
from ragauge.core.metric_names import is_metric_name
from ragauge.core.results import RESULT_KEYS
from ragauge.core.sample import FIELDS
from ragauge.core.settings import suggest
from ragauge.datasets.values import quoted

IMPORTED = "imported."
SCORE_PARTS = (".status", ".reason", ".details")
REVIEWED_FROM = "reviewed_from"
"""The column of a review sheet that names the version that it was made from."""

_ALIASES = {
    "question": ("user_input", "query"),
    "history": ("chat_history", "conversation_history"),
    "contexts": ("retrieved_contexts", "retrieval_context"),
    "retrieved_ids": ("retrieved_context_ids",),
    "answer": ("response", "actual_output"),
    "reference": ("ground_truth", "expected_output", "reference_answer", "expected_answer"),
    "relevant_ids": ("expected_chunks", "reference_context_ids"),
    "tools": ("tool_used", "tools_used", "tools_called"),
    "expected_tools": ("expected_tool",),
}
_LAST_RESORTS = {
    "question": ("input", "questions"),
    "contexts": ("context",),
    "answer": ("output", "answers"),
    "reference": ("ground_truths", "references"),
    "reference_contexts": ("reference_context",),
}
_DEEPEVAL_NAMES = {"actualoutput", "expectedoutput", "retrievalcontext"}


@lru_cache(maxsize=4096)
def squashed(name: str) -> str:
    """The name without case, spaces or underscores."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", name).casefold()


# Where several columns could be one field, the lowest rank is.
_BY_RANK: tuple[Mapping[str, tuple[str, ...]], ...] = (
    {field: (field,) for field in FIELDS},
    _ALIASES,
    _LAST_RESORTS,
)
_RANKED_FIELD = {
    squashed(name): (rank, field)
    for rank, names in enumerate(_BY_RANK, 1)
    for field in names
    for name in names[field]
}


class Columns:
    """The naming of one source's columns. `chosen` maps our fields to its names, or to ""."""

    def __init__(self, chosen: Mapping[str, str] | None = None) -> None:
        self.chosen = {_our_field(ours): theirs for ours, theirs in (chosen or {}).items()}
        self._chosen_names = {squashed(theirs) for theirs in self.chosen.values() if theirs}
        # Rows of JSON may each lack some keys, so what one row shows holds for those after it.
        self._from_deepeval = False
        self._outranked: set[str] = set()

    def knows(self, name: str) -> bool:
        return squashed(name) in _RANKED_FIELD or squashed(name) in self._chosen_names

    def assign(self, names: Collection[str]) -> dict[str, str]:
        """The column that holds each field."""
        self._from_deepeval |= any(squashed(name) in _DEEPEVAL_NAMES for name in names)
        assigned = {}
        for field, theirs in self.chosen.items():
            alike = [name for name in names if squashed(name) == squashed(theirs)]
            if theirs and alike:
                assigned[field] = theirs if theirs in alike else alike[0]
        candidates: dict[str, list[tuple[int, str]]] = {}
        for name in names:
            rank, field = _RANKED_FIELD.get(squashed(name), (0, ""))
            if self._from_deepeval and squashed(name) == "context":
                field = "reference_contexts"
            taken = name in self._outranked or name in assigned.values()
            if field and field not in self.chosen and not taken:
                candidates.setdefault(field, []).append((rank, name))
        for field, ranked in candidates.items():
            (rank, name), *others = sorted(ranked)
            if others and others[0][0] == rank:
                raise InputError(
                    f"{quoted(name)} and {quoted(others[0][1])} could each be the {field}. "
                    f"Say which: --column {quoted(f'{field}={name}')}"
                )
            assigned[field] = name
            self._outranked.update(other for _, other in others)
        return assigned


def metadata_name(name: str) -> str:
    """The column's name as metadata, out of the way of what a result puts beside it."""
    if name in FIELDS or name in RESULT_KEYS:
        return IMPORTED + name
    metric = re.sub(r"[\s\-]+", "_", name.strip()).lower()
    return IMPORTED + metric if is_metric_name(metric) else name


def scored_metrics(names: Collection[str]) -> list[str]:
    """The metrics in a table of results that ragauge wrote."""
    return [name for name in names if f"{name}.status" in names and f"{name}.reason" in names]


def result_columns(names: Collection[str]) -> set[str]:
    """In a table of results that ragauge wrote, the columns that are not the sample's."""
    metrics = scored_metrics(set(names))
    own = {metric + part for metric in metrics for part in ("", *SCORE_PARTS)}
    return own.union(RESULT_KEYS) if metrics else own


def _our_field(name: str) -> str:
    if squashed(name) not in _RANKED_FIELD:
        hint = suggest(name, FIELDS) or f" The fields are {', '.join(FIELDS)}."
        raise InputError(f"--column takes OURS=THEIRS, and {quoted(name)} is not a field.{hint}")
    return _RANKED_FIELD[squashed(name)][1]
