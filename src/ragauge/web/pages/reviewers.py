"""Who is reviewing. A name is a signature on decisions; the server's token is what admits."""

from urllib.parse import quote, unquote

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from ragauge.core.errors import InputError
from ragauge.runs.calibration.queue import reviewer_name
from ragauge.web.pages.rendering import action, go_to

COOKIE = "ragauge_reviewer"
A_YEAR = 365 * 86_400


def reviewer_of(request: Request) -> str | None:
    try:
        return reviewer_name(unquote(request.cookies.get(COOKIE, "")))
    except InputError:
        return None


def signing_reviewer(request: Request) -> str:
    if (name := reviewer_of(request)) is None:
        raise InputError("Nothing was saved: open the queue again, and give your name first.")
    return name


def set_name(request: Request, form: FormData) -> Response:
    name, back = reviewer_name(str(form.get("name", ""))), str(form.get("back"))
    response = go_to(back if back.startswith("/review/") else "/review")
    response.set_cookie(COOKIE, quote(name), A_YEAR, httponly=True, samesite="lax")
    return response


routes = [action("/review/name", set_name)]
