"""The web app's pages: one module and one template for each, drawn on the server."""

from starlette.applications import Starlette
from starlette.staticfiles import StaticFiles

from ragauge.web.pages import compare, rows, run, runs

PAGES = (runs, run, rows, compare)


def install(app: Starlette) -> None:
    app.router.routes += [route for module in PAGES for route in module.routes]
    packages = [(__name__, "static"), ("ragauge.report", "static")]
    app.mount("/static", StaticFiles(packages=[*packages]))
