"""`ragauge rank`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ragauge.cli.options import json_option, name_option, out_option, print_json

if TYPE_CHECKING:
    from ragauge.runs.run import Run

FILE = click.Path(path_type=Path)


@click.command("rank")
@click.argument("qrels", type=FILE)
@click.argument("ranking", metavar="RUN", type=FILE)
@click.option(
    "-m",
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="precision@k, recall@k, hit_rate@k, ndcg@k, mrr or map. Repeatable.",
)
@click.option(
    "-l",
    "--level",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="The lowest grade that is relevant. nDCG uses every grade.",
)
@click.option(
    "-M", "--depth", type=click.IntRange(min=1), help="Count only each query's best N results."
)
@click.option("-q", "--per-query", is_flag=True, help="Print each query's scores too.")
@name_option
@out_option
@json_option
def command(
    qrels: Path,
    ranking: Path,
    metrics: tuple[str, ...],
    level: int,
    depth: int | None,
    per_query: bool,
    name: str | None,
    out: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Score the TREC file RUN against the judgments in QRELS, as `trec_eval -c` does."""
    from ragauge.runs.trec import rank_run

    if out:
        from ragauge.report.export import check_output, export_run

        for path in out:
            check_output(path)
    run = rank_run(qrels, ranking, metrics, level=level, depth=depth, name=name)
    for path in out:
        export_run(run, path)
    for note in run.outcome.notes:
        click.echo(note, err=True)
    if not as_json:
        _print(run, per_query)
    elif per_query:
        queries = {row.sample.id: {key: row.value(key) for key in row.scores} for row in run}
        print_json({**run.to_dict(), "queries": queries})
    else:
        print_json(run.to_dict())


def _print(run: "Run", per_query: bool) -> None:
    """Four decimals, and a line for each metric and query, as trec_eval's users expect."""
    from ragauge.report.display import counted, printable

    width = max(len("metric"), *map(len, run.summary))
    for row in run if per_query else ():
        query = printable(row.sample.id)
        click.echo("\n".join(f"{k:<{width}}\t{query}\t{row.value(k):.4f}" for k in row.scores))
    click.echo(
        f"{'metric':<{width}}    mean  95% interval, {counted(len(run), 'query', 'queries')}"
    )
    for name, each in run.summary.items():
        click.echo(f"{name:<{width}}  {each.mean:.4f}  {each.low:.4f} to {each.high:.4f}")
