"""`ragauge show`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ragauge.cli.options import json_option, out_option, print_json, project_option

if TYPE_CHECKING:
    from ragauge.runs.run import Run


@click.command("show")
@click.argument("run")
@out_option
@json_option
@click.option(
    "--to",
    multiple=True,
    metavar="PLATFORM",
    help="Send its traces and scores to weave, opik, langfuse, langsmith or phoenix.",
)
@project_option
def command(
    run: str, out: tuple[Path, ...], as_json: bool, to: tuple[str, ...], project: str | None
) -> None:
    """Print or export RUN again: its id, its name, or a results file."""
    from ragauge.report.export import check_output
    from ragauge.runs.loading import load_run

    for path in out:
        check_output(path)
    loaded = load_run(run)
    present(loaded, out, as_json)
    if to:
        _send(loaded, to, project)


def _send(run: "Run", names: Sequence[str], project: str | None) -> None:
    from ragauge.cli.progress import progress_bars
    from ragauge.integrations.platforms import send_run
    from ragauge.store.database import Store
    from ragauge.tracing.platforms import find_platform

    platforms = [find_platform(name, project) for name in names]
    for platform in platforms:
        with Store() as store, progress_bars() as progress:
            sent = send_run(run, platform, store, progress(f"To {platform.title}", len(run)))
        where = f", project {platform.project}" if platform.project else ""
        click.echo(
            f"Sent {sent.traces:,} traces and {sent.scores:,} scores to {platform}{where}.",
            err=True,
        )


def present(run: "Run", out: Sequence[Path], as_json: bool) -> None:
    from ragauge.report.display import printable
    from ragauge.report.export import export_run
    from ragauge.report.terminal import print_summary

    # Files first: a closed pipe on standard output must not cost the user their results.
    for path in out:
        export_run(run, path)
    if as_json:
        for note in run.outcome.notes:
            click.echo(printable(note), err=True)
        print_json(run.to_dict())
    else:
        print_summary(run)
    if out:
        click.echo(f"Wrote {', '.join(map(str, out))}", err=True)
