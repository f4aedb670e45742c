"""Rows kept on disk between two passes, so that memory stays flat."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import msgspec

from ragauge.core.errors import InputError
from ragauge.datasets.limits import MEGABYTE
from ragauge.datasets.values import to_json

BLOCK_BYTES = MEGABYTE // 4


class Spool:
    """Append plain values, then iterate any number of times, from any thread."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(max_size=2 * MEGABYTE)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._blocks: list[tuple[int, int]] = []
        self._pending = bytearray()

    def append(self, value: Any) -> None:
        self._pending += to_json(value)
        self._pending += b"\n"
        if len(self._pending) >= BLOCK_BYTES:
            try:
                self._blocks.append((self._file.seek(0, 2), self._file.write(self._pending)))
                self._file.flush()
            except OSError as error:
                raise InputError(
                    f"Rows cannot be kept in {tempfile.gettempdir()}: {error.strerror}. "
                    "TMPDIR names another folder."
                ) from error
            self._pending.clear()

    def blocks(self) -> Iterator[bytes]:
        """The values as JSONL."""
        for start, size in self._blocks:
            with self._lock:
                self._file.seek(start)
                block = self._file.read(size)
            yield block
        yield bytes(self._pending)

    def __iter__(self) -> Iterator[Any]:
        decoder = msgspec.json.Decoder()
        for block in self.blocks():
            yield from map(decoder.decode, block.splitlines())
