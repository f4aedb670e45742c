"""`ragauge show`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ragauge.cli.options import json_option, out_option, print_json

if TYPE_CHECKING:
    from ragauge.runs.run import Run


@click.command("show")
@click.argument("run")
@out_option
@json_option
def command(run: str, out: tuple[Path, ...], as_json: bool) -> None:
    """Print or export RUN again: its id, its name, or a results file."""
    from ragauge.report.export import check_output
    from ragauge.runs.loading import load_run

    for path in out:
        check_output(path)
    present(load_run(run), out, as_json)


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
