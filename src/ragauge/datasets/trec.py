"""TREC files, read a block of whole queries at a time.

NumPy finds the fields in the bytes, so no line becomes a Python object, and memory does not grow
with the file.
"""

import gzip
import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from ragauge.core.errors import InputError
from ragauge.datasets.limits import MEGABYTE
from ragauge.datasets.values import quoted

BLOCK_BYTES = MEGABYTE
FIELD_BYTES = 1024
Words = NDArray[np.uint64]
"""Fields as rows of eight-byte words, padded with zeros."""

_SPACE, _NEWLINE, _HASH = b" \n#"
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_SPACES = np.uint64(int.from_bytes(b" " * 8))
_ODD = np.uint64(0x9E3779B97F4A7C15)
_decode_numbers = msgspec.json.Decoder(list[float]).decode


class Layout(NamedTuple):
    """A kind of file: its fields, and which of them is the number."""

    fields: tuple[str, ...]
    value: int
    allows_more: bool


QRELS = Layout(("query", "iteration", "document", "grade"), 3, False)
RUN = Layout(("query", "Q0", "document", "rank", "score", "tag"), 4, True)


class Scattered(Exception):
    """A query's lines are not together. `TrecFile.gather` cures that."""


class _BadLine(Exception):
    def __init__(self, offset: int, cause: str) -> None:
        self.offset, self.cause = offset, cause


@dataclass(frozen=True)
class Lines:
    """A block's lines. `query` indexes `names`, and `key` is a hash of query and document."""

    names: list[bytes]
    query: NDArray[np.int64]
    document: Words
    key: Words
    value: NDArray[np.float64]


class TrecFile:
    """A qrels or run file, plain or gzipped."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path, self.layout = path, layout
        try:
            self._piped = None if path.is_file() else path.read_bytes()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
        self._gathered: list[bytearray] | None = None

    def blocks(self) -> Iterator[bytes]:
        """Pieces of the file that end where a query does."""
        if self._gathered is not None:
            yield from _joined(self._gathered)
            return
        try:
            with self._open() as file:
                carried = file.read(3).removeprefix(b"\xef\xbb\xbf")
                while block := carried + file.read(BLOCK_BYTES) + file.readline(MEGABYTE):
                    parts, carried = [block], b""
                    query = _query_of(block[block.rfind(b"\n", 0, -1) + 1 :])
                    while line := file.readline(MEGABYTE):
                        if (name := _query_of(line)) and query and name != query:
                            carried = line
                            break
                        parts.append(line)
                        query = query or name
                    yield b"".join(parts)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.path} cannot be read: {error}") from error

    def gather(self) -> None:
        """Bring each query's lines together, in memory."""
        lines_of: dict[bytes, bytearray] = {}
        for block in self.blocks():
            for line in block.splitlines():
                if name := _query_of(line):
                    lines_of.setdefault(name, bytearray()).extend(line + b"\n")
        self._gathered = list(lines_of.values())

    def parse(self, block: bytes) -> Lines:
        try:
            return _parse(block, self.layout)
        except _BadLine as bad:
            start = max(block.rfind(end, 0, bad.offset) for end in (b"\n", b"\r")) + 1
            line = block[start : start + 4 * FIELD_BYTES].splitlines()[0]
            raise InputError(f"{self.path}, line {self._number_of(line)}: {bad.cause}") from None

    def _open(self) -> IO[bytes] | gzip.GzipFile:
        if self._piped is not None:
            return io.BytesIO(self._piped)
        return gzip.open(self.path) if self.path.suffix == ".gz" else self.path.open("rb")

    def _number_of(self, line: bytes) -> int:
        self._gathered = None
        lines = (text for block in self.blocks() for text in block.splitlines())
        return next((n for n, text in enumerate(lines, 1) if text[: 4 * FIELD_BYTES] == line), 1)


def text_of(field: bytes | Words) -> str:
    return bytes(field).rstrip(b"\0").decode(errors="replace")


def _query_of(line: bytes) -> bytes:
    """Empty for a blank line or a comment."""
    fields = line.split(None, 1)
    return fields[0] if fields and fields[0][0] != _HASH else b""


def _joined(pieces: list[bytearray]) -> Iterator[bytes]:
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def _parse(block: bytes, layout: Layout) -> Lines:
    text = np.frombuffer(b"".join((b"\n", block, b"\n" * (FIELD_BYTES + 8))), np.uint8)
    starts, ends = _fields(text[: len(block) + 2], layout)
    queries, documents = (_words(text, starts[:, n], ends[:, n]) for n in (0, 2))
    values = _numbers(text, starts[:, layout.value], ends[:, layout.value], layout)

    is_first = np.ones(len(queries), bool)
    is_first[1:] = (queries[1:] != queries[:-1]).any(axis=1)
    firsts = queries[is_first]
    names: list[bytes] = firsts.view(f"S{8 * firsts.shape[1]}").ravel().tolist()
    query = np.cumsum(is_first) - 1
    key = _hashes(documents) + (_hashes(firsts) * _ODD)[query]

    # Half of each key sorts twice as fast, and nearly always settles it.
    if len(_repeated(key.astype(np.uint32))) and len(repeated := _repeated(key)):
        row = np.flatnonzero(key == repeated[0])[1]
        raise _BadLine(
            starts[row, 0] - 1,
            f"query {quoted(text_of(queries[row]))} has document "
            f"{quoted(text_of(documents[row]))} twice. Keep one of the lines.",
        )
    return Lines(names, query, documents, key, values)


def _repeated(keys: NDArray[Any]) -> NDArray[Any]:
    ordered = np.sort(keys)
    return ordered[1:].compress(ordered[1:] == ordered[:-1])


def _fields(text: NDArray[np.uint8], layout: Layout) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each field starts and ends: a row for each line that is not blank or a comment."""
    count = len(layout.fields)
    gaps = np.flatnonzero(text <= _SPACE)
    starts, ends = gaps[:-1] + 1, gaps[1:]
    kinds = text.take(gaps[:-1])
    opens_line = (kinds == _NEWLINE) | (kinds == ord("\r"))
    filled = ends != starts
    last = len(filled) - int(not filled[-1])
    if filled[:last].all():
        starts, ends, opens_line = starts[:last], ends[:last], opens_line[:last]
    else:  # several gaps in a row: a field opens a line if any of them did
        opens_line = np.diff(np.cumsum(opens_line)[filled], prepend=0) > 0
        starts, ends = starts[filled], ends[filled]

    firsts = np.flatnonzero(opens_line)
    widths = np.diff(firsts, append=len(starts))
    is_data = text[starts[firsts]] != _HASH
    wrong = is_data & ((widths < count) if layout.allows_more else (widths != count))
    if wrong.any():
        raise _BadLine(
            starts[firsts[wrong][0]] - 1,
            f"it has {widths[wrong][0]} fields, and needs {count}: {' '.join(layout.fields)}. "
            "The order is: ragauge rank QRELS RUN",
        )
    if is_data.all() and len(starts) == count * len(firsts):
        return starts.reshape(-1, count), ends.reshape(-1, count)
    chosen = firsts[is_data, None] + np.arange(count)
    return starts[chosen], ends[chosen]


def _words(
    text: NDArray[np.uint8],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    padding: np.uint64 | None = None,
) -> Words:
    starts = np.ascontiguousarray(starts)
    lengths = ends - starts
    longest = int(lengths.max(initial=1)) + (padding is not None)
    if longest > FIELD_BYTES:
        raise _BadLine(
            starts[lengths.argmax()] - 1, f"a field is past the limit of {FIELD_BYTES:,} bytes."
        )
    at_each_byte = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    words = np.empty((len(starts), -(-longest // 8)), "<u8")
    for index in range(words.shape[1]):
        kept = _FIRST_BYTES.take(lengths - 8 * index, mode="clip")
        word = at_each_byte[8 * index :][starts] & kept
        words[:, index] = word if padding is None else word | (padding & ~kept)
    return words


def _numbers(
    text: NDArray[np.uint8], starts: NDArray[np.int64], ends: NDArray[np.int64], layout: Layout
) -> NDArray[np.float64]:
    cells = _words(text, starts, ends, _SPACES).view(np.uint8)
    cells[:, -1] = ord(",")
    try:  # a JSON parser is the quickest way from digits to floats
        numbers = _decode_numbers(b"".join((b"[", cells.data, b"0]")))
        if len(numbers) == len(starts) + 1:
            return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))[:-1]
    except (msgspec.MsgspecError, TypeError):
        pass
    values = np.array([_number(bytes(cell[:-1])) for cell in cells], np.float64)
    if len(bad := np.flatnonzero(np.isnan(values))):
        shown = quoted(text_of(cells[bad[0], :-1].tobytes()).strip())
        cause = f"the {layout.fields[layout.value]} is {shown}, which is not a number."
        raise _BadLine(starts[bad[0]] - 1, cause)
    return values


def _number(digits: bytes) -> float:
    try:
        return float(digits.replace(b",", b"."))
    except ValueError:
        return np.nan


def _hashes(words: Words) -> Words:
    """64 bits for each field, whatever its padding."""
    total = np.zeros(len(words), np.uint64)
    for index in range(words.shape[1]):
        mixed = words[:, index] * np.uint64((int(_ODD) * (2 * index + 1)) % 2**64)
        mixed ^= mixed >> np.uint64(32)
        mixed *= _ODD
        total += mixed ^ (mixed >> np.uint64(29))
    return total
