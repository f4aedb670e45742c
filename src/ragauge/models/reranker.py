"""How well a passage answers a query."""

from collections.abc import Sequence

import numpy as np

from ragauge.models.runtime.arrays import Floats
from ragauge.models.runtime.local_model import LocalModel, on_all_cores, windows

DEFAULT_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


class Reranker(LocalModel):
    def __init__(self, name: str | None = None, *, exact: bool = False) -> None:
        super().__init__(name or DEFAULT_MODEL, exact)

    def scores(self, query: str, passages: Sequence[str]) -> Floats:
        """A logit for each passage. A long passage scores what its best window does."""
        if not passages:
            return np.empty(0, np.float32)
        encoder = self.encoder
        room = encoder.room(2)
        queries = windows(encoder.tokenise(query), room // 2)

        def score(passage: str) -> float:
            tokens = encoder.tokenise(passage)
            return max(
                float(encoder.run(part, window).logits[-1])
                for part in queries
                for window in windows(tokens, room - len(part))
            )

        return np.array(on_all_cores(score, passages), np.float32)
