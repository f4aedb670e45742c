"""Who may ask: the Host and Origin checks, the token, and what browsers are told to forbid."""

import hmac
import ipaddress
import time
from urllib.parse import quote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ragauge.core.errors import InputError
from ragauge.monitor.options import ServeOptions

HEALTH, LOGIN = "/healthz", "/login"
COOKIE = "ragauge_session"
SESSION_SECONDS = 30 * 86_400
MAX_FORM_BYTES = 16 * 2**20
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_exposure(options: ServeOptions) -> None:
    if options.token is not None and not (
        options.token.isascii() and options.token.split() == [options.token]
    ):
        raise InputError("The token should be ASCII, not empty, and without spaces.")
    if not options.token and not is_loopback(options.host):
        raise InputError(
            f'Listening on "{options.host}" would show every trace to the network, so it needs a '
            "token. Set RAGAUGE_TOKEN, for example to the output of: openssl rand -hex 24"
        )


def is_token(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


def session_value(token: str, expires: int) -> str:
    """A cookie that proves the token was known, and does not reveal it."""
    return f"{expires}.{hmac.new(token.encode(), b'session %d' % expires, 'sha256').hexdigest()}"


class Guard:
    """Every request passes through this, so a new route is protected without asking."""

    def __init__(self, app: ASGIApp, options: ServeOptions) -> None:
        self._app, self._token = app, options.token
        self._hosts = {_host_of(name) for name in options.allowed_hosts}
        # A team's server has names that it cannot know, and a rebound name carries no token.
        self._any_host = not self._hosts and not is_loopback(options.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                if not scope["path"].startswith("/static/"):
                    headers.setdefault("Cache-Control", "private, no-cache")
            await send(message)

        refusal = None if scope["path"] == HEALTH else self._refusal(HTTPConnection(scope))
        return await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if not self._knows(_host_of(headers.get("host", ""))):
            return _error(403, "This server does not go by that name. Add it with --allow-host.")
        if self._is_cross_site(request):
            return _error(403, "Requests from other sites are refused.")
        is_open = path == LOGIN or (path.startswith("/static/") and path.endswith(".css"))
        if self._token and not is_open and not _is_signed_in(request, self._token):
            return _ask_for_token(request)
        if not path.startswith(("/v1/", "/api/")):  # those read their bodies within limits
            length = headers.get("content-length", "0")
            if "transfer-encoding" in headers or not length.isdecimal():
                return _error(411, "A form needs a Content-Length.")
            if int(length) > MAX_FORM_BYTES:
                return _error(413, f"A form holds at most {MAX_FORM_BYTES // 2**20} MiB.")
        return None

    def _knows(self, host: str) -> bool:
        return self._any_host or is_loopback(host) or host in self._hosts

    def _is_cross_site(self, request: HTTPConnection) -> bool:
        headers = request.headers
        changes = request.scope.get("method") not in ("GET", "HEAD")
        if changes and headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return True
        if (origin := headers.get("origin")) is None:
            return False
        authority = origin.partition("://")[2].lower()
        # Behind a proxy that rewrites Host, the origin is the public name.
        return (
            authority != headers.get("host", "").lower() and _host_of(authority) not in self._hosts
        )


def _is_signed_in(request: HTTPConnection, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return is_token(given.strip(), token)
    cookie = request.cookies.get(COOKIE, "")
    expires = cookie.partition(".")[0]
    if not (expires.isdecimal() and len(expires) < 12 and int(expires) > time.time()):
        return False
    return is_token(cookie, session_value(token, int(expires)))


def _ask_for_token(request: HTTPConnection) -> Response:
    scope = request.scope
    is_page = not scope["path"].startswith(("/api/", "/v1/", "/metrics"))
    if (
        is_page
        and scope.get("method") == "GET"
        and "text/html" in request.headers.get("accept", "")
    ):
        wanted = quote(scope["path"]) + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"{LOGIN}?next={quote(wanted, safe='')}", 303)
    response = _error(401, "Send the server's token, as the header Authorization: Bearer TOKEN")
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _host_of(authority: str) -> str:
    try:
        return "" if "@" in authority else urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
