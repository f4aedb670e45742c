import shutil
from contextlib import ExitStack

import httpx2
import pytest

from ragauge.monitor.options import ServeOptions
from ragauge.web.server import serving


@pytest.fixture
def serve():
    """Start a real server on a store, and give a client of it. It scores only if told to."""
    with ExitStack() as stack:

        def start(store, **options):
            options = ServeOptions(**{"port": 0, "share": 0, **options})
            server = stack.enter_context(serving(store, options))
            client = stack.enter_context(httpx2.Client(base_url=server.url, timeout=60))
            client.app, client.url = server.app, server.url
            return client

        yield start


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(chromium):
    """Open an address in a new browser. A script's error or a load from elsewhere fails."""
    faults = []

    def open_page(url, **options):
        page = stack.enter_context(chromium.new_context(**options)).new_page()
        home = "/".join(url.split("/")[:3])
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent))
        page.goto(url)
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []
