"""Texts as unit vectors, whose dot product is their similarity."""

from collections.abc import Sequence

import numpy as np

from ragauge.models.runtime.arrays import Floats
from ragauge.models.runtime.local_model import LocalModel, on_all_cores, windows

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_WINDOW = 254
"""Sentence encoders are trained on short texts, and blur longer ones."""


class Embedder(LocalModel):
    """A sentence-transformers model with mean pooling."""

    classifies = False

    def __init__(self, name: str | None = None, *, exact: bool = False) -> None:
        super().__init__(name or DEFAULT_MODEL, exact)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A row for each text. A long text is read in windows."""
        encoder = self.encoder

        def vector(text: str) -> Floats:
            parts = windows(encoder.tokenise(text), min(_WINDOW, encoder.room(1)))
            total = np.sum([encoder.run(part).states.sum(axis=0) for part in parts], axis=0)
            return total / np.sqrt(np.square(total).sum())  # type: ignore[no-any-return]

        if not texts:
            return np.empty((0, encoder.shape.hidden_size), np.float32)
        return np.stack(on_all_cores(vector, texts))
