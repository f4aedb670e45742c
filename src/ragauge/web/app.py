"""The web app: pages, OTLP intake, the JSON API and /metrics, behind one guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ragauge.monitor.options import ServeOptions
from ragauge.monitor.service import Monitor
from ragauge.store.database import Store
from ragauge.web import api, login, otlp, pages
from ragauge.web.security import HEALTH, Guard, check_exposure


def create_app(store: Store, options: ServeOptions | None = None) -> Starlette:
    """Scoring and alerts run for as long as the app is being served."""
    options = options or ServeOptions()
    check_exposure(options)
    monitor = Monitor(store, options)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        monitor.start()
        yield
        await run_in_threadpool(monitor.stop)

    app = Starlette(
        routes=[
            Route(HEALTH, _health),
            Route("/v1/traces", otlp.export_traces, methods=["POST"]),
            *api.routes(),
            *login.routes(),
        ],
        middleware=[Middleware(Guard, options)],
        lifespan=lifespan,
    )
    app.state.store, app.state.monitor = store, monitor
    pages.install(app)
    return app


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})
