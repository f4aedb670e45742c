"""Build the lexicon: word rarity from the training rows, word vectors from a sentence encoder."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from ragauge.judges.local.support.lexicon import LEXICON_FILE
from ragauge.models.embedder import Embedder
from ragauge.text.words import stem, words
from training.support.rows import Row

MIN_DOCUMENTS = 2
DIMENSIONS = 128


def build_lexicon(rows: Iterable[Row]) -> None:
    texts: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        texts[row.group].update((*row.contexts, row.answer))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    documents: Counter[str] = Counter()
    for group in texts.values():
        vocabulary = sorted({word for text in group for word in words(text) if word.isascii()})
        documents.update(set(map(stem, vocabulary)))
        for word in vocabulary:
            spellings[stem(word)][word] += 1

    stems = sorted(key for key, count in documents.items() if count >= MIN_DOCUMENTS)
    stems = [key for key in stems if key.isalpha()]
    vectors = Embedder().embed([spellings[key].most_common(1)[0][0] for key in stems])
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.svd(vectors, full_matrices=False).Vh[:DIMENSIONS]
    reduced = vectors @ axes.T
    np.savez_compressed(
        LEXICON_FILE,
        stems=np.frombuffer(" ".join(stems).encode(), np.uint8),
        rarity=np.float16([1 - math.log(documents[key], len(texts)) for key in stems]),
        vectors=np.int8(np.round(31 * reduced / np.abs(reduced).max(axis=1, keepdims=True))),
    )
