"""A safetensors file, mapped into memory so that only what is used is ever read."""

import json
import math
import mmap
from pathlib import Path
from typing import Any

import numpy as np

from ragauge.core.errors import ModelError
from ragauge.models.runtime.arrays import Floats
from ragauge.models.runtime.files import damaged

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_FAMILY_PREFIXES = ("bert", "deberta", "electra", "roberta")


class Checkpoint:
    """Tensors by name, less the family's prefix: "encoder.layer.0…", not "bert.encoder…"."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as stream:
                self._bytes = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            self._start = 8 + int.from_bytes(self._bytes[:8], "little")
            header = json.loads(self._bytes[8 : min(self._start, len(self._bytes))])
            header.pop("__metadata__", None)
            size = self._start + max(entry["data_offsets"][1] for entry in header.values())
        except (OSError, ValueError) as error:
            raise damaged(path, "its table of contents cannot be read") from error
        if size != len(self._bytes):
            raise damaged(path, f"it has {len(self._bytes):,} bytes of {size:,}")
        self._entries = {_unprefixed(name): entry for name, entry in header.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Floats:
        return self.rows(name, slice(None))

    def rows(self, name: str, which: Any) -> Floats:
        entry = self._entries.get(name)
        if entry is None or entry["dtype"] not in _STORED_AS:
            raise ModelError(f'{self._path} is not this kind of model: it has no weights "{name}".')
        stored = np.frombuffer(
            self._bytes,
            _STORED_AS[entry["dtype"]],
            math.prod(entry["shape"]),
            self._start + entry["data_offsets"][0],
        ).reshape(entry["shape"])[which]
        if entry["dtype"] == "BF16":  # the upper half of a float32
            return (stored.astype(np.uint32) << 16).view(np.float32)  # type: ignore[no-any-return]
        return stored.astype(np.float32)  # type: ignore[no-any-return]


def _unprefixed(name: str) -> str:
    prefix, _, rest = name.partition(".")
    return rest if prefix in _FAMILY_PREFIXES else name
