"""Which gold id a retrieved chunk stands for."""

from collections.abc import Iterator, Mapping
from itertools import islice

from ragauge.core.sample import Chunk, Sample
from ragauge.datasets.values import quoted

EXAMPLES = 3


def gold_by_rank(sample: Sample) -> Iterator[tuple[int, str]]:
    """The rank, from 1, and the gold id of each retrieved chunk that has one.

    A chunk stands for its id, or else for its source. One that comes again stands for nothing.
    """
    gold: Mapping[str, float] = sample.relevant_ids or {}
    ids, chunks = sample.retrieved_ids or (), sample.contexts or ()
    if not chunks or (ids and len(ids) != len(chunks)):
        seen = set()
        for rank, name in enumerate(ids, 1):
            if name in gold and name not in seen:
                seen.add(name)
                yield rank, name
        return
    met = set()
    for rank, chunk in enumerate(chunks, 1):
        own_id = ids[rank - 1] if ids else chunk.id
        identity = own_id or (chunk.source, chunk.text)
        match = next((name for name in (own_id, *_names(chunk)) if name in gold), None)
        if match is not None and identity not in met:
            met.add(identity)
            yield rank, match


def retrieved_names(sample: Sample) -> list[str]:
    chunks = sample.contexts or ()
    names = [*(sample.retrieved_ids or ()), *(chunk.id or chunk.source for chunk in chunks)]
    return [name for name in names if name]


def _names(chunk: Chunk) -> Iterator[str | None]:
    yield chunk.id
    yield chunk.source
    if chunk.source:  # "docs/plans.md" names "/srv/docs/plans.md"
        parts = chunk.source.replace("\\", "/").split("/")
        yield from ("/".join(parts[start:]) for start in range(len(parts)))


class IdWatch:
    """Notices when gold ids and retrieved ids never meet, as when they are spelled differently."""

    def __init__(self) -> None:
        self.matched = False
        self._gold: dict[str, None] = {}
        self._retrieved: dict[str, None] = {}

    def add(self, sample: Sample) -> None:
        if self.matched or not sample.relevant_ids:
            return
        self.matched = any(gold_by_rank(sample))
        pairs = ((self._gold, sample.relevant_ids), (self._retrieved, retrieved_names(sample)))
        for examples, names in pairs:
            examples.update(dict.fromkeys(islice(names, max(0, EXAMPLES - len(examples)))))

    def notes(self) -> list[str]:
        if self.matched or not self._retrieved:
            return []
        return [mismatch_note(list(self._gold), list(self._retrieved))]


def mismatch_note(gold: list[str], retrieved: list[str]) -> str:
    return (
        "No gold id matches any retrieved id, so the rank metrics are 0. "
        f"Gold ids look like {', '.join(map(quoted, gold[:EXAMPLES]))}; "
        f"retrieved ids look like {', '.join(map(quoted, retrieved[:EXAMPLES]))}."
    )
