"""The web app's pages: one module and one template for each, drawn on the server."""

from starlette.applications import Starlette
from starlette.staticfiles import StaticFiles

from ragauge.web.pages import (
    compare,
    datasets,
    labelling,
    monitor,
    questions,
    review,
    reviewers,
    rows,
    run,
    runs,
    traces,
)
from ragauge.web.pages.rendering import show_missing

PAGES = (
    runs,
    run,
    rows,
    compare,
    review,
    reviewers,
    questions,
    labelling,
    datasets,
    traces,
    monitor,
)


def install(app: Starlette) -> None:
    app.router.routes += [route for module in PAGES for route in module.routes]
    app.mount("/static", StaticFiles(packages=[(__name__, "static"), ("ragauge.report", "static")]))
    app.add_exception_handler(404, show_missing)
    app.state.rows_on_show = {}
