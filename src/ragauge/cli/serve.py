"""`ragauge serve`."""

import logging
import sys
from contextlib import suppress
from typing import Any

import click

from ragauge.cli.options import base_url_option, judge_option, metrics_option


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=4318, show_default=True)
@click.option(
    "--token",
    envvar="RAGAUGE_TOKEN",
    help="Require it of every request. Best set as RAGAUGE_TOKEN.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="A name that the server goes by, as behind a proxy. Repeatable.",
)
@metrics_option
@judge_option
@base_url_option
@click.option(
    "--share", type=float, default=1.0, show_default=True, help="The share of traces to score."
)
@click.option(
    "--daily-budget",
    type=float,
    default=5.0,
    show_default=True,
    metavar="DOLLARS",
    help="The most that a paid judge may spend in a day.",
)
@click.option(
    "--daily-limit", type=click.IntRange(min=0), metavar="N", help="The most traces to judge a day."
)
@click.option(
    "--retention-days", type=float, metavar="DAYS", help="Delete older traces. By default, none."
)
@click.option(
    "--golden", multiple=True, metavar="NAME", help="Watch only the runs of this name. Repeatable."
)
@click.option(
    "--notify",
    multiple=True,
    envvar="RAGAUGE_NOTIFY",
    metavar="URL",
    help="Send alerts to a webhook, or an apprise address. Repeatable.",
)
@click.option("--test-alert", is_flag=True, help="Send a test alert, and exit.")
def command(test_alert: bool, **flags: Any) -> None:
    """Serve the web app, take in OTLP traces, score them and alert, from one process."""
    from ragauge.monitor.alerts.engine import Alerts
    from ragauge.monitor.options import ServeOptions
    from ragauge.store.database import Store
    from ragauge.web.security import check_exposure
    from ragauge.web.server import Server

    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    options = ServeOptions(**flags)
    check_exposure(options)
    with Store() as store:
        if test_alert:
            errors = Alerts(store, options).send_test()
            for destination, error in errors.items():
                click.echo(f"{destination}: {error or 'sent'}")
            sys.exit(3 if any(errors.values()) else 0)
        server = Server(store, options)
        click.echo(
            f"ragauge is at {server.url}, with the store {store.label}\n"
            f"Send OTLP traces to {server.url}/v1/traces. Ctrl+C stops it.",
            err=True,
        )
        with suppress(KeyboardInterrupt):
            server.run()
