"""`ragauge compare`"""

import sys
from pathlib import Path
from typing import Any

import click

from ragauge.cli import options as shared
from ragauge.cli.reports import check_outputs, llm_options, present

SUFFIXES = (".json", ".md", ".html")


@click.command("compare")
@click.argument("runs", nargs=-1, required=True, metavar="BASELINE RUN...")
@click.option("--by", multiple=True, metavar="COLUMN", help="Slice by a column. Repeatable.")
@shared.out_option
@shared.json_option
@click.option("--pairwise", is_flag=True, help="Have --judge choose between the runs' answers.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Choose on N random pairs.")
@llm_options
def command(
    runs: tuple[str, ...],
    by: tuple[str, ...],
    out: tuple[Path, ...],
    as_json: bool,
    pairwise: bool,
    limit: int | None,
    judge: tuple[str, ...],
    **llm: Any,
) -> None:
    """Compare runs with the first, row by row. Each is an id, a name or a results file."""
    from ragauge.report.comparison import comparison_blocks
    from ragauge.runs.compare import compare_tables
    from ragauge.runs.loading import load_run
    from ragauge.runs.table import Table

    check_outputs(out, SUFFIXES, inputs=runs)
    tables = [Table.of(load_run(reference)) for reference in runs]
    comparison = compare_tables(tables, by)
    if pairwise:
        from ragauge.cli.progress import progress_bars
        from ragauge.core.loops import run_sync
        from ragauge.models.chat import LlmOptions
        from ragauge.runs.compare.pairwise import with_preferences
        from ragauge.store.cache import StoredCache
        from ragauge.store.database import Store

        with Store() as store, progress_bars() as progress:
            asking = judge, StoredCache(store), LlmOptions(**llm), limit, progress
            comparison = run_sync(with_preferences(comparison, tables, *asking))
    for path in (path for path in out if path.suffix.lower() == ".html"):
        from ragauge.report.html import write_comparison_report

        write_comparison_report(comparison, path)
    present(comparison, list(comparison_blocks(comparison)), out, as_json, saved=comparison)
    if any(each.pairwise and each.pairwise.failed for each in comparison.comparisons):
        sys.exit(3)
