"""Kept-alive HTTP connections to one server."""

import ssl
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx2

from ragauge.models.chat.providers import Endpoint
from ragauge.models.chat.statuses import Lost

CONNECT_SECONDS = 10.0
MAX_REPLY_BYTES = 64 * 2**20
HEADERS = {"content-type": "application/json", "user-agent": "ragauge"}


class Connections:
    """Bare transports follow no redirect and log no URL, so no key can leave by either.

    Each request in flight has its own, since a shared pool is searched whole on every request.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle: list[httpx2.AsyncHTTPTransport] = []

    async def post(self, path: str, payload: bytes) -> tuple[httpx2.Response, bytearray]:
        request = httpx2.Request(
            "POST",
            self._endpoint.url(path),
            headers=HEADERS | self._endpoint.headers,
            content=payload,
            extensions={"timeout": {"connect": CONNECT_SECONDS}},
        )
        transport = self._idle.pop() if self._idle else self._new_transport(request.url)
        try:
            response = await transport.handle_async_request(request)
            return response, await _content(response)
        finally:
            self._idle.append(transport)

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    def _new_transport(self, url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
        proxies = {} if self._endpoint.is_loopback or proxy_bypass(url.host) else getproxies()
        proxy = proxies.get(url.scheme) or proxies.get("all")
        return httpx2.AsyncHTTPTransport(verify=_certificates(), proxy=proxy)


async def _content(response: httpx2.Response) -> bytearray:
    content = bytearray()
    try:
        async for piece in response.aiter_bytes():
            content += piece
            if len(content) > MAX_REPLY_BYTES:
                raise Lost(f"the reply is over {MAX_REPLY_BYTES >> 20} MB")
    finally:
        await response.aclose()
    return content


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
