"""Signing in with the token, in a browser."""

import html
import re
import time
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from ragauge.web.security import COOKIE, LOGIN, SESSION_SECONDS, is_token, session_value

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · ragauge</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/static/ragauge.css">
<main class="login">
  <h1>Sign in to ragauge</h1>
  <form method="post" action="/login">
    <p>Enter the token that this server was started with. Whoever runs it can give it to you.</p>
    {problem}
    <input type="hidden" name="next" value="{next}">
    <label>Token
      <input type="password" name="token" autocomplete="current-password" required autofocus>
    </label>
    <button class="primary">Sign in</button>
  </form>
</main>
</html>
"""
WRONG = '<p class="error" role="alert">That is not this server’s token.</p>'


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
        page = PAGE.format(problem=WRONG if is_wrong else "", next=html.escape(wanted))
        return HTMLResponse(page, 401 if is_wrong else 200)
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
