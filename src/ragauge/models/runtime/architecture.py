"""The shape of an encoder, as its config.json gives it, and the inputs that follow from it."""

from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ragauge.models.runtime.arrays import Integers
from ragauge.models.runtime.files import damaged

FAMILIES = ("bert", "deberta-v2", "electra", "roberta", "xlm-roberta")
MAX_TOKENS = 512


class Architecture(Struct, frozen=True):
    """Field names are config.json's."""

    model_type: str = ""
    id2label: dict[int, str] = {}
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12
    max_position_embeddings: int = MAX_TOKENS
    pad_token_id: int | None = 0
    relative_attention: bool = False
    pos_att_type: list[str] | str | None = None
    position_buckets: int = -1
    max_relative_positions: int = -1
    conv_kernel_size: int = 0
    conv_groups: int = 1
    conv_act: str = "tanh"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError) as error:
            raise damaged(path, error) from error

    @property
    def first_position(self) -> int:
        """RoBERTa keeps its first position embeddings for padding."""
        return (self.pad_token_id or 0) + 1 if "roberta" in self.model_type else 0

    @property
    def max_tokens(self) -> int:
        return min(MAX_TOKENS, self.max_position_embeddings - self.first_position)

    @property
    def relative_terms(self) -> list[str]:
        """DeBERTa's extra attention terms: content to position, and position to content."""
        named = self.pos_att_type or "" if self.relative_attention else ""
        return [term for term in ("c2p", "p2c") if term in named]

    def relative_rows(self, distances: Integers) -> Integers:
        """The row of DeBERTa's position table for each distance. Far ones share a row."""
        furthest = self.max_relative_positions
        span = furthest = furthest if furthest > 0 else self.max_position_embeddings
        rows: NDArray[Any] = distances
        if self.position_buckets > 0:
            span, near = self.position_buckets, self.position_buckets // 2
            far = np.log(np.maximum(abs(distances), near) / near) / np.log((furthest - 1) / near)
            bucket = np.sign(distances) * (np.ceil(far * (near - 1)) + near)
            rows = np.where(abs(distances) <= near, distances, bucket)
        return np.asarray(np.clip(rows + span, 0, 2 * span - 1), np.int64)
