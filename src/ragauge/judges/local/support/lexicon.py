"""How rare each English word is, and which words mean much the same."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ragauge.models.runtime.arrays import Floats

LEXICON_FILE = Path(__file__).parent / "weights" / "lexicon.npz"


class Lexicon:
    """Keyed by stem. An unknown word is as rare as can be, and resembles no other."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            stems = stored["stems"].tobytes().decode().split()
            self._rarity = np.append(stored["rarity"].astype(np.float32), np.float32(1))
            vectors = stored["vectors"].astype(np.float64)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        # Whole numbers make each product exact, whatever order the processor sums it in.
        self._vectors = np.vstack([vectors * 127, np.zeros(vectors.shape[1])]).round().astype("i1")
        self._rows = {stem: row for row, stem in enumerate(stems)}

    def __contains__(self, stem: str) -> bool:
        return stem in self._rows

    def rarity(self, stems: Sequence[str]) -> Floats:
        """From 0, for a word that is in every document, to 1."""
        return self._rarity[self._find(stems)]

    def vectors(self, stems: Sequence[str]) -> Floats:
        return self._vectors[self._find(stems)].astype(np.float32)

    def blend(self, stems: Sequence[str], weights: Floats) -> Floats:
        """One vector for a run of words."""
        total = (self.vectors(stems) * weights[:, None]).sum(axis=0, dtype=np.float64)
        return np.round(127 * total / max(np.linalg.norm(total), 1)).astype(np.float32)  # type: ignore[no-any-return]

    @staticmethod
    def similarity(vectors: Floats, others: Floats) -> Floats:
        """The cosine of each of `vectors` with each of `others`."""
        return np.einsum("id,jd->ij", vectors, others) / np.float32(127**2)  # type: ignore[no-any-return]

    def _find(self, stems: Sequence[str]) -> list[int]:
        return [self._rows.get(stem, -1) for stem in stems]


@cache
def load_lexicon() -> Lexicon:
    return Lexicon(LEXICON_FILE)
