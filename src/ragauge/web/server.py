"""Listening on a port."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from ragauge.core.errors import InputError
from ragauge.monitor.options import ServeOptions
from ragauge.store.database import Store
from ragauge.web.app import create_app

SHUTDOWN_SECONDS = 10


class Server:
    """It listens from the moment it is made, so `url` can be opened at once. Port 0 picks one."""

    def __init__(self, store: Store, options: ServeOptions) -> None:
        self.app = create_app(store, options)
        self._socket = _listen(options.host, options.port)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            self.app,
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than an exporter's pause between batches
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until an interrupt, or `stop`."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


@contextmanager
def serving(store: Store, options: ServeOptions) -> Iterator[Server]:
    """Serve from a thread of this process."""
    server = Server(store, options)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"ragauge cannot listen on {host}, port {port}: {cause}. Choose another with --port."
        ) from error
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
