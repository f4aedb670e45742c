"""Paid work is written down before it is used, under a hash of all that shapes it."""

import hashlib
from typing import Any, Protocol

import msgspec


def digest(*parts: Any) -> str:
    """A stable hash of JSON-like values."""
    encoded = msgspec.json.encode(parts, enc_hook=str, order="deterministic")
    return hashlib.blake2b(encoded, digest_size=16).hexdigest()


class Cache(Protocol):
    """Safe to share between threads. What `put` was given survives a kill once it returns."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, value: str) -> None: ...


class MemoryCache:
    """For work that is not to be stored."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}

    def get(self, key: str) -> str | None:
        return self._values.get(key)

    def put(self, key: str, value: str) -> None:
        self._values[key] = value


class NoCache:
    """For a long-lived process that seldom meets a sample twice."""

    def get(self, key: str) -> str | None:
        return None

    def put(self, key: str, value: str) -> None:
        return None
