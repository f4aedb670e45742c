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
