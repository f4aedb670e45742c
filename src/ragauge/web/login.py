"""Signing in with the token, in a browser."""

import re
import time
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from ragauge.web.pages.rendering import render
from ragauge.web.security import COOKIE, LOGIN, SESSION_SECONDS, is_token, session_value


async def login(request: Request) -> Response:
    token = request.app.state.monitor.options.token
    text = (await request.body()).decode(errors="replace") or request.url.query
    given = {name: values[0] for name, values in parse_qs(text[:20_000]).items()}
    # Only a path on this server: browsers read //host and /\host as another site.
    wanted = (
        given.get("next", "") if re.fullmatch(r"/(?![/\\])[!-~]*", given.get("next", "")) else "/"
    )
    response = RedirectResponse(wanted, 303)
    if not token:
        return response
    if request.method != "POST" or not is_token(given.get("token", "").strip(), token):
        is_wrong = request.method == "POST"
        return render(request, "login.html", 401 if is_wrong else 200, is_wrong=is_wrong, to=wanted)
    response.set_cookie(
        COOKIE,
        session_value(token, int(time.time()) + SESSION_SECONDS),
        max_age=SESSION_SECONDS,
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


def logout(request: Request) -> Response:
    response = RedirectResponse(LOGIN, 303)
    response.delete_cookie(COOKIE)
    return response


def routes() -> list[Route]:
    return [
        Route(LOGIN, login, methods=["GET", "POST"]),
        Route("/logout", logout, methods=["POST"]),
    ]
