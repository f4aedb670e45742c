"""Embeddings from a model in this process or from a service, each computed once."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ragauge.core.cache import Cache, NoCache, digest
from ragauge.core.errors import ModelError
from ragauge.core.findings import Usage
from ragauge.core.loops import in_thread
from ragauge.models.chat import LlmOptions, ReplyFailed
from ragauge.models.embedder import Embedder
from ragauge.models.remote_embedder import RemoteEmbedder, Vectors

BATCH = 64
_REMOTE = re.compile(r"(?!hf:)[a-z]{2,}:")  # one letter is a Windows drive
_WANTS_PREFIXES = re.compile(r"(?i)(?:^|[/-])e5-")


class Embeddings:
    """`name` is a Hugging Face model, a folder, or `PROVIDER:MODEL`."""

    def __init__(
        self, name: str, cache: Cache, options: LlmOptions, base_url: str | None = None
    ) -> None:
        self.name, self._cache = name, cache
        self._model: Embedder | RemoteEmbedder
        if _REMOTE.match(name):
            self._model = RemoteEmbedder(name, base_url, NoCache(), options)
            self._identity = f"{self._model.endpoint.address} {name}"
        else:
            self._model = Embedder(name.removeprefix("hf:"))
            self._identity = self._model.identity

    @property
    def usage(self) -> Usage:
        return self._model.usage if isinstance(self._model, RemoteEmbedder) else Usage()

    async def of_query(self, text: str) -> Vectors:
        """Never cached: its time and cost are part of a search's."""
        vector: Vectors = (await self._embed("query", [text]))[0]
        return vector

    async def of_passages(self, texts: Sequence[str], advance: Callable[[int], None]) -> Vectors:
        """Kept by content, so that an edit or another chunk size embeds only what is new."""
        rows: list[Vectors] = []
        for start in range(0, len(texts), BATCH):
            batch = [*map(str, texts[start : start + BATCH])]
            keys = {text: digest("passage", self._identity, text) for text in batch}
            kept = {text: found for text, key in keys.items() if (found := self._cache.get(key))}
            if missing := [text for text in keys if text not in kept]:
                for text, vector in zip(
                    missing, await self._embed("passage", missing), strict=True
                ):
                    kept[text] = base64.b64encode(vector.astype("<f4").tobytes()).decode()
                    self._cache.put(keys[text], kept[text])
            rows += [np.frombuffer(base64.b64decode(kept[text]), "<f4") for text in batch]
            advance(len(batch))
        return np.stack(rows)

    async def aclose(self) -> None:
        if isinstance(self._model, RemoteEmbedder):
            await self._model.aclose()

    async def _embed(self, role: str, texts: Sequence[str]) -> Vectors:
        prefix = f"{role}: " if _WANTS_PREFIXES.search(self.name) else ""  # as E5 was trained
        texts = [f"{prefix}{text}" for text in texts]
        if isinstance(self._model, Embedder):
            return await in_thread(partial(self._model.embed, texts))
        try:
            return await self._model.embed(texts)
        except ReplyFailed as error:
            raise ModelError(f"{self.name} gave no embeddings: {error}") from error
