"""`ragauge runs`"""

import click

from ragauge.cli.options import json_option, limit_option, print_json

USUAL_LIMIT = 20
METRICS_SHOWN = 2


@click.command("runs")
@limit_option
@json_option
def command(limit: int | None, as_json: bool) -> None:
    """List runs, the newest first."""
    from rich.console import Console
    from rich.table import Table

    from ragauge.report.display import figure
    from ragauge.report.terminal import plain
    from ragauge.runs.loading import stored_run
    from ragauge.store.database import Store
    from ragauge.store.runs import RunRecords

    records = RunRecords(Store())
    newest = records.newest(limit or (None if as_json else USUAL_LIMIT))
    runs = [stored_run(records, stored) for stored in newest]
    if as_json:
        print_json([run.to_dict() for run in runs])
        return
    if not runs:
        click.echo(f"No runs in {records.store.label} yet. Make one with: ragauge eval FILE")
        return
    table = Table("Run", "Name", "Started", "Rows", "State", "Scores", box=None, pad_edge=False)
    table.columns[0].no_wrap = table.columns[2].no_wrap = True
    table.columns[1].overflow = "fold"
    for run in runs:
        means = [f"{name} {figure(each.mean)}" for name, each in run.summary.items()]
        state = "unfinished" if run.status == "running" else run.status
        cells = (
            run.id,
            run.name,
            f"{run.info.created.astimezone():%m-%d %H:%M}",
            f"{len(run):,}",
            f"gate: {run.gate.verdict}" if run.gate else state,
            ", ".join(means[:METRICS_SHOWN]),
        )
        table.add_row(*map(plain, cells))
    Console().print(table)
