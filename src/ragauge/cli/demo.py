"""`ragauge demo`."""

import os
import signal
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from ragauge.core.settings import load_settings

USUAL_PORT = 4318
WHAT_IS_REAL = """\
The store has two runs to compare (v1, v2), the dataset "handbook" to review, and scored traces.
  Real:       every score, interval and alert. The local judge has just read the answers.
  Simulated:  the company, its handbook and its answers, which a model wrote with faults on purpose.
              Runs and traces replay them, with made-up times, models, tokens and thumbs.
"""


@click.command("demo")
@click.option(
    "--port", type=click.IntRange(0, 65535), help=f"By default {USUAL_PORT}, or else any free one."
)
@click.option("--open/--no-open", "opens", default=True, help="Open the app in a browser.")
def command(port: int | None, opens: bool) -> None:
    """Run the whole loop on the bundled example, in a scratch store, and open the web app."""
    from ragauge.cli.progress import progress_bars
    from ragauge.monitor.options import ServeOptions
    from ragauge.store.database import Store
    from ragauge.web.demo import fill
    from ragauge.web.server import Server

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the store is deleted
    with TemporaryDirectory(prefix="ragauge-demo-") as folder, Store(folder) as store:
        _set_own_config(Path(folder))
        server = Server(store, ServeOptions(port=_usual_or_free() if port is None else port))
        click.echo("Judging the example on this machine…", err=True)
        with progress_bars() as progress:
            fill(store, progress)
        click.echo(
            f"{WHAT_IS_REAL}\nragauge is at {server.url}\nCtrl+C stops it, and deletes the store.",
            err=True,
        )
        if opens:  # some browsers return only when they are closed
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run()


def _set_own_config(folder: Path) -> None:
    """The user's own would send made-up alerts to their team. Only the models' place is kept."""
    if models := load_settings().option("models_dir"):
        os.environ["RAGAUGE_MODELS_DIR"] = models
    (config := folder / "ragauge.toml").write_text("[alerts]\ndaily_budget = 1\n")
    os.environ.update(RAGAUGE_CONFIG=str(config), RAGAUGE_TRACING="on")


def _usual_or_free() -> int:
    with suppress(OSError), socket.create_server(("127.0.0.1", USUAL_PORT)):
        return USUAL_PORT
    return 0
