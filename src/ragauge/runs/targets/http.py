"""A target behind a URL: one JSON POST a row."""

import os
from string import Template
from typing import Any
from urllib.parse import urlsplit

import httpx2

from ragauge.core.errors import InputError
from ragauge.core.sample import Sample
from ragauge.runs.targets.base import Caller, Target, mapped_inputs
from ragauge.tracing.context import current_span

MAX_REPLY_BYTES = 32 * 2**20


class HttpCaller(Caller):
    def __init__(self, url: str, target: Target) -> None:
        parts = urlsplit(url)
        # The user and the query may hold keys, so they stay out of the record.
        self.label = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._url, self._inputs = url, target.inputs
        headers = {name: _from_environment(name, text) for name, text in target.headers.items()}
        self._client = httpx2.AsyncClient(
            headers=headers, timeout=None, limits=httpx2.Limits(max_connections=None)
        )

    async def call(self, sample: Sample) -> Any:
        usual = {"question": "question", **({"history": "history"} if sample.history else {})}
        body = mapped_inputs(sample, self._inputs or usual)
        link = {"traceparent": span.traceparent} if (span := current_span()) else {}
        async with self._client.stream("POST", self._url, json=body, headers=link) as response:
            # An error's body is left unread: it may echo the request's headers.
            if not response.is_success:
                raise ConnectionError(f"HTTP {response.status_code} {response.reason_phrase}")
            content = bytearray()
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > MAX_REPLY_BYTES:
                    raise ConnectionError(f"the reply is over {MAX_REPLY_BYTES >> 20} MB")
        kind = response.headers.get("content-type", "").partition(";")[0]
        whole = httpx2.Response(
            200, content=bytes(content), default_encoding=response.encoding or "utf-8"
        )
        if kind in ("text/html", "text/event-stream"):
            raise ConnectionError(f"the reply is {kind}; JSON or plain text was expected")
        return whole.json() if "json" in kind or content.startswith(b'{"') else whole.text

    async def aclose(self) -> None:
        await self._client.aclose()


def _from_environment(header: str, text: str) -> str:
    try:
        value = Template(text).substitute(os.environ).strip()
    except KeyError as error:
        raise InputError(f"The header {header} uses ${error.args[0]}, which is not set.") from None
    except ValueError:
        raise InputError(f"The header {header} has a stray $; write $$ for one.") from None
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"The header {header} has a line break or a character outside ASCII.")
    return value
