"""What every page needs: its templates, its address, its parameters and its errors."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from ragauge.core.errors import InputError, RagaugeError
from ragauge.report.templating import make_environment
from ragauge.store.database import Store
from ragauge.web.security import COOKIE

T = TypeVar("T")
PAGE_ROWS = 50
MOST_FIELD_BYTES = 8 << 20


class Pager(NamedTuple):
    """Page `number`, counted from 1, of `total` items."""

    number: int
    total: int

    @classmethod
    def nearest(cls, number: int, total: int) -> "Pager":
        return cls(max(min(number, -(-total // PAGE_ROWS)), 1), total)

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * PAGE_ROWS, min(self.number * PAGE_ROWS, self.total))


def address(*path: object, **query: object) -> str:
    """`address("runs", id, sort="mrr")`. Each part is escaped, and blank values are left out."""
    given = {name: value for name, value in query.items() if value not in (None, "", [])}
    place = "/" + "/".join(quote(str(part), safe="") for part in path)
    return f"{place}?{urlencode(given, doseq=True)}" if given else place


templates = make_environment("ragauge.web.pages")
templates.globals["address"] = address


def render(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    def here(**changes: object) -> str:
        """This page's address, with other parameters."""
        query = {name: request.query_params.getlist(name) for name in request.query_params}
        kept = {name: [value for value in values if value] for name, values in query.items()}
        return address(*request.scope["path"].split("/")[1:], **kept | changes)

    section = request.scope["path"].split("/")[1] or "runs"
    frame = {"here": here, "section": section, "signed_in": COOKIE in request.cookies}
    page = templates.get_template(template).render(frame | context)
    return HTMLResponse(page.encode(errors="replace"), status, {"Cache-Control": "no-store"})


def go_to(place: str) -> RedirectResponse:
    return RedirectResponse(place, 303)


def store_of(request: Request) -> Store:
    return request.app.state.store  # type: ignore[no-any-return]


def parameters(given: Mapping[str, Any], shape: type[T]) -> T:
    """A query or a form, checked against a Struct. Blank fields count as not given."""
    filled = {name: value for name, value in given.items() if value != ""}
    if any("\0" in str(value) for value in filled.values()):
        raise InputError("This request cannot be read: it holds a NUL character.")
    try:
        return msgspec.convert(filled, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"This request cannot be read: {error}.") from error


def not_found(message: str) -> HTTPException:
    return HTTPException(404, message)


def show_missing(request: Request, error: Exception) -> Response:
    """For an address that no route has."""
    message = "Nothing has this address."
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": message}, 404)
    return render(request, "error.html", 404, message=message, is_missing=True)


def page(path: str, show: Callable[[Request], Response]) -> Route:
    def endpoint(request: Request) -> Response:
        return _explaining_errors(request, show)

    return Route(path, endpoint, name=show.__name__)


def action(path: str, act: Callable[[Request, FormData], Response]) -> Route:
    """A route that changes the store, and so takes only a posted form."""

    async def endpoint(request: Request) -> Response:
        async with request.form(max_files=0, max_part_size=MOST_FIELD_BYTES) as form:
            return await run_in_threadpool(_explaining_errors, request, act, form)

    return Route(path, endpoint, methods=["POST"], name=act.__name__)


def _explaining_errors(request: Request, respond: Callable[..., Response], *more: Any) -> Response:
    try:
        if "\0" in request.scope["path"]:
            raise InputError("This address cannot be read: it holds a NUL character.")
        return respond(request, *more)
    except HTTPException as error:
        status, message = error.status_code, error.detail
    except RagaugeError as error:
        status, message = 400 if isinstance(error, InputError) else 503, str(error)
    return render(request, "error.html", status, message=message, is_missing=status == 404)
