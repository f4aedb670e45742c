"""Reading a request's body within a limit, before and after it is decompressed."""

import zlib
from collections.abc import Callable

from starlette.requests import Request

from ragauge.core.errors import InputError
from ragauge.tracing.otlp_reading import TooLarge

ENCODINGS = ("identity", "gzip", "deflate")
MAX_MEMBERS = 100
_ANY_HEADER = 32 + zlib.MAX_WBITS


async def read_body(
    request: Request, limit: int, on_piece: Callable[[int], None] = lambda size: None
) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise _too_large(limit)
    pieces, size = [], 0
    async for piece in request.stream():
        if (size := size + len(piece)) > limit:
            raise _too_large(limit)
        on_piece(len(piece))
        pieces.append(piece)
    return b"".join(pieces)


def decompressed(body: bytes, limit: int) -> bytes:
    """Undo gzip or deflate, without ever holding more than the limit."""
    pieces: list[bytes] = []
    while body:
        reader = zlib.decompressobj(_ANY_HEADER)
        room = limit - sum(map(len, pieces))
        try:
            pieces.append(reader.decompress(body, room + 1))
        except zlib.error as error:
            raise InputError("The body is not compressed as its Content-Encoding says.") from error
        if len(pieces[-1]) > room or len(pieces) > MAX_MEMBERS:
            raise _too_large(limit)
        if not reader.eof:
            raise InputError("The compressed body is cut off.")
        body = reader.unused_data
    return b"".join(pieces)


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"A body holds at most {limit / 2**20:g} MiB, uncompressed. Send less at once.")
