"""Models whose outputs are kept on disk, so that refitting takes seconds."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ragauge.core.cache import Cache, digest
from ragauge.judges.local.kit import Kit
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store


def remembering(kit: Kit, work: Path) -> Kit:
    cache = StoredCache(Store(work / "answers"))
    logits, scores, embed = kit.entailment.logits, kit.reranker.scores, kit.embedder.embed
    entailment, reranker, embedder = kit.identity
    kit.entailment.logits = lambda pairs: _recall(cache, entailment, pairs, logits)
    kit.embedder.embed = lambda texts: _recall(cache, embedder, texts, embed)
    kit.reranker.scores = lambda query, passages: _recall(
        cache, (reranker, query), passages, lambda new: scores(query, new)
    )
    return kit


def _recall(cache: Cache, scope: Any, items: Sequence[Any], compute: Callable[..., Any]) -> Any:
    keys = {item: digest(scope, item) for item in items}
    kept = {item: cache.get(key) for item, key in keys.items()}
    if new := [item for item, value in kept.items() if value is None]:
        for item, value in zip(new, compute(new), strict=True):
            kept[item] = msgspec.json.encode(value.tolist()).decode()
            cache.put(keys[item], kept[item])
    return np.array([msgspec.json.decode(kept[item]) for item in items], np.float32)
