"""A model in memory: texts in, vectors out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ragauge.core.errors import ModelError
from ragauge.models.runtime import files
from ragauge.models.runtime.architecture import FAMILIES, Architecture
from ragauge.models.runtime.arrays import Reading
from ragauge.models.runtime.checkpoint import Checkpoint
from ragauge.models.runtime.quantise import quantised_dense
from ragauge.models.runtime.sessions import converted, gpu_providers, open_session
from ragauge.models.runtime.transformer import Transformer, exact_dense

_CONVERSION = 2
"""Raise this with any change to the graph, so that models are converted afresh."""
_WORDS, _POSITIONS, _TYPES = (
    f"embeddings.{kind}_embeddings.weight" for kind in ("word", "position", "token_type")
)


class Encoder:
    """Safe to share between threads. `exact` keeps 32-bit weights, which a GPU always does."""

    def __init__(self, folder: Path, *, classifies: bool, exact: bool) -> None:
        exact = exact or bool(gpu_providers())
        self.shape = Architecture.read(folder / files.CONFIG)
        kind = ("classifier" if classifies else "embedder", "fp32" if exact else "int8")
        self.stamp = "-".join((files.stamp(folder), *kind, str(_CONVERSION)))
        self._classifies = classifies
        self._tokenizer = _read_tokenizer(folder / files.TOKENIZER)
        self._layouts = {count: _layout(self._tokenizer, count) for count in (1, 2)}
        self._weights: Checkpoint | None = None
        if (folder / files.GRAPH).is_file():
            self._session = open_session(folder / files.GRAPH)
        else:
            self._session = open_session(self._convert(folder, exact))
        self._inputs = [item.name for item in self._session.get_inputs()]

    def tokenise(self, text: str) -> list[int]:
        # Lone surrogates, which JSON can hold, are not Unicode text.
        valid = text.encode(errors="replace").decode()
        return list(self._tokenizer.encode(valid, add_special_tokens=False).ids)

    def room(self, texts: int) -> int:
        """How many tokens one input holds, if it has one text or two."""
        return self.shape.max_tokens - self._tokenizer.num_special_tokens_to_add(texts == 2)

    def run(self, *texts: Sequence[int], last_text_states: bool = False) -> Reading:
        """Read one tokenised text, or a pair.

        An embedder gives every token's state. A classifier gives the first token's, and on
        request those of the last text after it.
        """
        ids: list[int] = []
        types: list[int] = []
        kept: list[int] = []
        for text, token, kind in self._layouts[len(texts)]:
            tokens = [token] if text is None else texts[text]
            if not ids or not self._classifies or (last_text_states and text == len(texts) - 1):
                kept += range(len(ids), len(ids) + len(tokens))
            ids += tokens
            types += [kind] * len(tokens)
        if self._weights is None:
            return self._run_exported(ids, types)
        feed = {**self._feed(self._weights, ids, types), "kept": np.array(kept, np.int64)}
        states, *logits = self._session.run(None, {name: feed[name] for name in self._inputs})
        return Reading(np.ravel(logits).astype(np.float32), states)

    def _convert(self, folder: Path, exact: bool) -> Path:
        if self.shape.model_type not in FAMILIES:
            raise ModelError(
                f'{folder} holds a "{self.shape.model_type}" model. The families that load from '
                f"safetensors are {', '.join(FAMILIES)}; export any other to {files.GRAPH}."
            )
        weights = self._weights = Checkpoint(folder / files.WEIGHTS)
        dense = exact_dense if exact else quantised_dense
        return converted(
            self.stamp,
            lambda graph: Transformer(graph, self.shape, weights, dense).write(self._classifies),
        )

    def _feed(self, weights: Checkpoint, ids: list[int], types: Sequence[int]) -> dict[str, Any]:
        vectors = weights.rows(_WORDS, ids)
        if _POSITIONS in weights:
            vectors += weights.rows(_POSITIONS, np.arange(len(ids)) + self.shape.first_position)
        if _TYPES in weights:
            table = weights[_TYPES]
            vectors += table[np.minimum(types, len(table) - 1)]
        rows = self.shape.relative_rows(np.arange(-len(ids), len(ids) + 1))
        return {"vectors": vectors, "forward_rows": rows[:-1], "backward_rows": rows[:0:-1].copy()}

    def _run_exported(self, ids: list[int], types: list[int]) -> Reading:
        feed = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": types}
        inputs = {name: np.array([feed[name]], np.int64) for name in self._inputs}
        result, nothing = self._session.run(None, inputs)[0][0], np.empty(0, np.float32)
        if self._classifies:
            return Reading(result, nothing)
        return Reading(nothing, np.atleast_2d(result))


def _read_tokenizer(path: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # it raises nothing narrower
        raise files.damaged(path, error) from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
    return tokenizer


def _layout(tokenizer: Tokenizer, texts: int) -> list[tuple[int | None, int, int]]:
    """Where special tokens go. Each entry: which text, or else which token; and its type."""
    example = tokenizer.encode("a", "a" if texts == 2 else None)
    entries = zip(example.sequence_ids, example.ids, example.type_ids, strict=True)
    marked = [(text, token if text is None else 0, kind) for text, token, kind in entries]
    return [entry for i, entry in enumerate(marked) if entry[0] is None or entry not in marked[:i]]
