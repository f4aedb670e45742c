"""Embeddings from a service, as `[embeddings]` in `ragauge.toml` names it."""

import base64
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ragauge.core.cache import Cache, digest
from ragauge.core.errors import InputError
from ragauge.core.findings import Usage
from ragauge.models.chat import LlmOptions, Pending, ReplyFailed
from ragauge.models.chat.providers import find_endpoint
from ragauge.models.chat.server import Server
from ragauge.models.chat.statuses import Lost
from ragauge.models.chat.tokens import estimate_tokens

Vectors = NDArray[np.float32]

OWN_KEY = "RAGAUGE_EMBEDDINGS_API_KEY"
TEXTS_A_REQUEST = 32


class _Item(Struct):
    embedding: list[float]
    index: int = 0


class _Counts(Struct):
    prompt_tokens: int = 0


class _Reply(Struct):
    """OpenAI's reply, or Ollama's."""

    data: list[_Item] = []
    usage: _Counts | None = None
    embeddings: list[list[float]] = []
    prompt_eval_count: int = 0


class RemoteEmbedder:
    """Shares the run's budget, but not its `--base-url`, which is the chat model's."""

    def __init__(self, spec: str, base_url: str | None, cache: Cache, options: LlmOptions) -> None:
        self.endpoint = find_endpoint(spec, base_url, OWN_KEY)
        if self.endpoint.provider == "anthropic":
            raise InputError("Anthropic serves no embeddings. Name another in [embeddings].")
        self._server = Server(self.endpoint, options)
        self._cache, self._options = cache, options

    @property
    def concurrency(self) -> int:
        return self._server.throttle.ceiling

    @property
    def usage(self) -> Usage:
        return self._server.usage

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text, none of which is blank. Raises `ReplyFailed`."""
        keys = {t: digest("embedding", self.endpoint.address, self.endpoint.name, t) for t in texts}
        kept = {text: value for text, key in keys.items() if (value := self._cache.get(key))}
        missing = [text for text in keys if text not in kept]
        for start in range(0, len(missing), TEXTS_A_REQUEST):
            batch = missing[start : start + TEXTS_A_REQUEST]
            for text, vector in zip(batch, await self._fetch(batch), strict=True):
                kept[text] = base64.b64encode(vector.astype("<f4").tobytes()).decode()
                self._cache.put(keys[text], kept[text])
        return np.stack([np.frombuffer(base64.b64decode(kept[text]), "<f4") for text in texts])

    async def aclose(self) -> None:
        await self._server.aclose()

    async def _fetch(self, texts: list[str]) -> Vectors:
        server = self._server
        estimate = sum(map(estimate_tokens, texts))
        if self._options.dry_run:
            server.usage += server.priced(estimate, 0)
            raise Pending("not embedded, since this is a dry run")
        if self._options.offline:
            raise ReplyFailed("embeddings are not in batch files: rerun without the batch options")

        def read(document: Any) -> tuple[Vectors, Usage]:
            vectors, counted = _read(document, len(texts))
            return vectors, server.priced(counted, 0) if counted else Usage(1, estimate, 0, None)

        body: dict[str, Any] = {"model": self.endpoint.model, "input": texts}
        if self.endpoint.provider == "ollama":
            return (await server.post("embed", lambda: {**body, "truncate": False}, read))[0]
        return (await server.post("embeddings", lambda: body, read))[0]


def _read(document: Any, count: int) -> tuple[Vectors, int]:
    """Unit vectors in the order of the texts, and the tokens that the server counted."""
    try:
        reply = msgspec.convert(document, _Reply)
        items = sorted(reply.data, key=lambda item: item.index)
        vectors = np.array(reply.embeddings or [item.embedding for item in items], np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    except ValueError as error:
        raise Lost(f"the server's reply is not a list of embeddings ({error})") from None
    if len(vectors) != count or not (np.isfinite(lengths).all() and lengths.all()):
        raise Lost(f"the server's reply does not hold {count} usable embeddings")
    return vectors / lengths, reply.usage.prompt_tokens if reply.usage else reply.prompt_eval_count
