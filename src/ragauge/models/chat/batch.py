"""Files in OpenAI's Batch format: requests out, replies in."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ragauge.core.errors import InputError
from ragauge.core.files import replacing

DISCOUNT = 0.5
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000


class BatchResponse(Struct):
    status_code: int = 200
    body: Any = None


class BatchReply(Struct):
    custom_id: str
    response: BatchResponse | None = None
    error: Any = None

    @property
    def succeeded(self) -> bool:
        return self.response is not None and self.response.status_code == 200 and not self.error


class Batch:
    """The requests that wait to be written, and the replies that were read."""

    def __init__(self) -> None:
        self.lines: dict[str, bytes] = {}
        self.left_out: set[str] = set()
        self.replies: dict[str, BatchReply] = {}
        self._bytes = 0
        self._worst_cost = 0.0

    def add(self, custom_id: str, body: dict[str, Any], worst: float, cap: float | None) -> None:
        """Note a request, unless it would take the file past the service's limits or the cap."""
        if custom_id in self.lines:
            return
        request = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions"}
        line = msgspec.json.encode({**request, "body": body}) + b"\n"
        is_full = len(self.lines) >= MAX_REQUESTS or self._bytes + len(line) > MAX_BYTES
        if is_full or (cap is not None and self._worst_cost + worst > cap):
            self.left_out.add(custom_id)
            return
        self.lines[custom_id] = line
        self._bytes += len(line)
        self._worst_cost += worst

    def write(self, path: Path) -> None:
        with replacing(path) as draft, draft.open("wb") as file:
            file.writelines(self.lines.values())

    def read(self, path: Path) -> None:
        """Take in a file of replies, in any order. Of two for one request, a success wins."""
        if self.replies:
            return
        try:
            data = path.read_bytes()
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(f"{path} cannot be read as a file of replies: {error}") from error
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                reply = _decode(line, f"{path}, line {number}")
                if reply.succeeded or reply.custom_id not in self.replies:
                    self.replies[reply.custom_id] = reply
        if not self.replies:
            raise InputError(f"{path} is empty. --batch-in takes the batch's output file.")


def _decode(line: str, place: str) -> BatchReply:
    cure = "--batch-in takes the batch's output file, in OpenAI's Batch format."
    try:
        reply = msgspec.json.decode(line, type=BatchReply)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{place}: {error}. {cure}") from error
    if reply.response is None and reply.error is None:
        raise InputError(f'{place} has neither a "response" nor an "error". {cure}')
    return reply
