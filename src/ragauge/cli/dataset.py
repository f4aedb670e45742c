"""`ragauge dataset`"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ragauge.cli.options import (
    column_option,
    json_option,
    out_option,
    pairs,
    print_json,
    project_option,
)

if TYPE_CHECKING:
    from ragauge.datasets.versions import Datasets, Saved

FILE = click.Path(dir_okay=False, path_type=Path)


@click.group("dataset")
def command() -> None:
    """Keep versioned golden sets. `name` is the newest version, and `name@3` the third."""


@command.command()
@click.argument("file", required=False)
@click.option("--name", required=True, help="The dataset to make, or to give a new version.")
@click.option("--append", is_flag=True, help="Add the file's rows to those that are there.")
@click.option("--from-run", metavar="RUN", help="Add a run's failing rows, for review.")
@click.option(
    "--from-trace", multiple=True, metavar="ID", help="Add a trace's question. Repeatable."
)
@click.option("--note", help="What changed, for `list` to show.")
@column_option
@json_option
def add(
    file: str | None,
    name: str,
    append: bool,
    from_run: str | None,
    from_trace: tuple[str, ...],
    note: str | None,
    column: tuple[str, ...],
    as_json: bool,
) -> None:
    """Make FILE's rows the newest version, or add rows from a run or from traces."""
    if sum(map(bool, (file, from_run, from_trace))) != 1:
        raise click.UsageError("Give one of FILE, --from-run RUN and --from-trace ID.")
    from ragauge.datasets import candidates
    from ragauge.datasets.reading import open_data
    from ragauge.runs.loading import load_run

    datasets = _datasets()
    store = datasets.records.store
    if file:
        data = open_data(file, columns=pairs(column, "--column"), store=store, keep_rejected=True)
        _say(data.notes, err=True)
        keep = datasets.append if append else datasets.save
        saved = keep(name, data, note or f"from {Path(file).name}")
    elif from_run:
        run = load_run(from_run, store)
        failing = list(candidates.from_run(run.info, run))
        _say([f"Failing rows in {run.name}: {len(failing):,} of {len(run):,}."], err=True)
        saved = datasets.add_new(name, failing, note or f"failing rows of run {run.id}")
    else:
        samples = [candidates.from_trace(store, trace_id) for trace_id in from_trace]
        saved = datasets.add_new(name, samples, note or "from production traces")
    _present(saved, as_json)


@command.command("list")
@click.argument("name", required=False)
@json_option
def list_datasets(name: str | None, as_json: bool) -> None:
    """List the datasets, or the versions of NAME."""
    datasets = _datasets()
    versions = datasets.versions(name) if name else datasets.newest()
    if as_json:
        print_json(versions)
    elif not versions:
        _say(["No datasets yet. Make one with: ragauge dataset add FILE --name NAME"])
    else:
        width = max(len(version.reference) for version in versions)
        _say(
            f"{each.reference:<{width}}  {each.rows:>7,} rows  "
            f"{each.created.astimezone():%Y-%m-%d %H:%M}  {each.digest[:8]}  {each.note}"
            for each in versions
        )


@command.command("diff")
@click.argument("before")
@click.argument("after", required=False)
@json_option
def show_diff(before: str, after: str | None, as_json: bool) -> None:
    """Compare two versions or files by row. One version is compared with the one before it."""
    from ragauge.datasets.diff import diff
    from ragauge.datasets.reading import open_data
    from ragauge.report.datasets import diff_lines

    datasets = _datasets()
    if after is None:
        version = datasets.find(before)
        earlier = datasets.records.find(version.name, version.version - 1)
        difference = diff(datasets.samples(earlier) if earlier else (), datasets.samples(version))
    else:
        store = datasets.records.store
        difference = diff(
            *(open_data(each, store=store, keep_rejected=True) for each in (before, after))
        )
    if as_json:
        print_json(difference)
    else:
        _say(diff_lines(difference))


@command.command("check")
@click.argument("data")
@click.option("--docs", multiple=True, metavar="PATH", help="The current documents. Repeatable.")
@click.option("--strict", is_flag=True, help="Exit with 1 on duplicates or stale gold.")
@column_option
@json_option
def check_dataset(
    data: str, docs: tuple[str, ...], strict: bool, column: tuple[str, ...], as_json: bool
) -> None:
    """Report the size, coverage, duplicates and stale gold of a dataset or a file."""
    from ragauge.datasets.checking import check
    from ragauge.datasets.reading import open_data
    from ragauge.report.datasets import checkup_lines

    samples = open_data(data, columns=pairs(column, "--column"), keep_rejected=True)
    documents = None
    if docs:
        from ragauge.documents.loading import load_documents

        library = load_documents(docs, _datasets().records.store)
        _say(library.notes, err=True)
        documents = library.documents
    checkup = check(samples, documents)
    if as_json:
        print_json(checkup)
    else:
        _say(checkup_lines(checkup))
    if strict and checkup.has_faults:
        raise click.exceptions.Exit(1)


@command.command()
@click.argument("dataset")
@out_option
@click.option("--to", type=click.Choice(["weave"]), help="Publish it, without rejected rows.")
@project_option
def export(dataset: str, out: tuple[Path, ...], to: str | None, project: str | None) -> None:
    """Write DATASET to a file, or as JSONL to standard output. Rejected rows are included."""
    from ragauge.datasets.values import to_json
    from ragauge.datasets.writing import write_samples

    datasets = _datasets()
    version = datasets.find(dataset)
    for path in out:
        write_samples(path, datasets.samples(version))
        _say([f"Wrote {version.reference} to {path}."], err=True)
    if to:
        from ragauge.integrations.platforms.weave import publish_dataset
        from ragauge.tracing.platforms import find_platform

        published = publish_dataset(version, datasets.samples(version), find_platform(to, project))
        _say([f"Published {version.reference} as {published}"], err=True)
    for sample in () if out or to else datasets.samples(version):
        click.echo(to_json(sample.to_record()))


@command.command()
@click.argument("dataset")
@click.option("--out", type=FILE, metavar="FILE", help="Send rows out to this xlsx or CSV file.")
@click.option("--all", "every_row", is_flag=True, help="Send reviewed rows too.")
@click.option("--from", "sheet", type=FILE, metavar="FILE", help="Take verdicts and edits back.")
@json_option
def review(
    dataset: str, out: Path | None, every_row: bool, sheet: Path | None, as_json: bool
) -> None:
    """Send unreviewed rows to a spreadsheet, or take the expert's verdicts and edits back."""
    if bool(out) == bool(sheet):
        raise click.UsageError(
            "Give --out FILE to send rows out, or --from FILE to take them back."
        )
    from ragauge.datasets.review import send_for_review, take_review

    datasets = _datasets()
    version = datasets.find(dataset)
    if sheet:
        saved, counts = take_review(datasets, version.name, sheet)
        _present(saved, as_json, **counts)
    elif out:
        if out.exists():
            raise click.UsageError(f"{out} exists, and may hold verdicts. Name a new file.")
        rows = send_for_review(datasets, version, out, every_row=every_row)
        if as_json:
            print_json({"name": version.name, "version": version.version, "rows": rows})
        advice = "Set `review` to approved or rejected, edit any cell, and then run:"
        back = f"  ragauge dataset review {version.name} --from {out}"
        _say(
            [f"Rows of {version.reference} written to {out}: {rows:,}.", advice, back], err=as_json
        )


def _datasets() -> "Datasets":
    from ragauge.datasets.versions import Datasets
    from ragauge.store.database import Store

    return Datasets(Store())


def _present(saved: "Saved", as_json: bool, **counts: int) -> None:
    from msgspec.structs import asdict

    from ragauge.report.display import counted

    version = saved.version
    if as_json:
        print_json({**asdict(version), "new": saved.is_new, **counts})
    elif saved.is_new:
        details = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        _say([f"Saved {version.reference}: {counted(version.rows, 'row')}{details}."])
    else:
        _say([f"Nothing changed: {version.reference} is still the newest version."])


def _say(lines: Iterable[str], *, err: bool = False) -> None:
    from ragauge.report.display import printable

    for line in lines:
        click.echo(printable(line), err=err)
