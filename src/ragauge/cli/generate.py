"""`ragauge generate`"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ragauge.cli import options as shared
from ragauge.cli.options import listed, pairs, print_json
from ragauge.core.errors import InputError
from ragauge.core.sample import Sample

if TYPE_CHECKING:
    from ragauge.generate.request import Request, Testset
    from ragauge.runs.options import Progress

FILE = click.Path(dir_okay=False, path_type=Path)
LLM_FLAGS = ("base_url", "concurrency", "timeout", "budget", "dry_run", "batch_out", "batch_in")
NOTHING_MADE = 3


@click.command("generate")
@click.argument("docs", nargs=-1, required=True)
@click.option("-n", "--count", type=click.IntRange(min=0), help="How many new rows.  [default: 50]")
@shared.out_option
@click.option("--name", help="Keep the set in the store, as the next version of this dataset.")
@shared.json_option
@shared.model_option
@shared.base_url_option
@click.option(
    "--mix",
    multiple=True,
    metavar="SCENARIO=SHARE,...",
    help="Of single-hop (or keyphrase, headline), multi-hop, out-of-context and ambiguous.",
)
@click.option("--keywords", multiple=True, metavar="WORD,...", help="Topics to ask about first.")
@click.option("--extend", metavar="DATASET", help="Add to this set, and repeat nothing in it.")
@click.option("--from-titles", is_flag=True, help="Take a feed's titles as questions; no model.")
@click.option("--graph", type=FILE, help="Write the knowledge graph: .json or .graphml.")
@click.option(
    "--extractor",
    type=click.Choice(["local", "llm"]),
    default="local",
    help="What finds the graph's keyphrases and entities.",
)
@click.option("--seed", type=int, default=0, help="Another seed asks about other sections.")
@click.option("--concurrency", type=int, metavar="N", help="Most LLM requests at once.")
@click.option("--timeout", type=float, metavar="SECONDS", help="For one LLM request.")
@click.option("--budget", type=float, metavar="USD", help="A hard cap on cost.")
@click.option("--dry-run", is_flag=True, help="Estimate requests, tokens and cost; call nothing.")
@click.option("--batch-out", type=FILE, help="Write pending requests to a batch file, and stop.")
@click.option("--batch-in", type=FILE, help="Take the model's replies from a batch file.")
def command(
    docs: tuple[str, ...], out: tuple[Path, ...], name: str | None, as_json: bool, **flags: Any
) -> None:
    """Make a verified test set from DOCS: files, folders, URLs or feeds.

    Exit status: 0 done, 2 bad input, 3 stopped early or no row could be made.
    """
    from ragauge.cli.progress import progress_bars
    from ragauge.core.loops import run_sync
    from ragauge.datasets.versions import Datasets
    from ragauge.generate.pipeline import generate
    from ragauge.store.database import Store

    if not (out or name) and flags["graph"] and flags["count"] is None:
        flags["count"] = 0  # only the graph is wanted
    has_writer = flags["model"] or flags["from_titles"]
    if has_writer and not (out or name or flags["dry_run"] or flags["count"] == 0):
        raise InputError("Say where the rows go: --out testset.jsonl, or --name DATASET.")
    _check_outputs(out, docs, flags["extend"])

    saved = []
    with Store() as store:
        datasets = Datasets(store)
        if name and (newest := datasets.records.find(name)) and flags["extend"] != name:
            _keep_reviews(datasets.samples(newest), "--name", name)
        with progress_bars() as progress:
            testset = run_sync(generate(docs, _request(flags, progress), store))
        if testset.added and not flags["dry_run"]:
            for path in out:
                testset.save(path)
                saved.append(str(path))
            if name:
                saved.append(datasets.save(name, testset.rows).version.reference)
    _present(testset, saved, as_json, flags["dry_run"])
    if not testset.added and not flags["dry_run"] and flags["count"] != 0:
        sys.exit(NOTHING_MADE)


def _check_outputs(out: tuple[Path, ...], docs: tuple[str, ...], extend: str | None) -> None:
    from ragauge.datasets.reading import open_data
    from ragauge.datasets.writing import SAMPLE_SUFFIXES
    from ragauge.report.export import check_output

    for path in out:
        check_output(path, SAMPLE_SUFFIXES)
        if not path.exists() or (extend and Path(extend).resolve() == path.resolve()):
            continue
        if any(Path(source).resolve() == path.resolve() for source in docs):
            raise InputError(f"--out {path} would overwrite a document. Name another file.")
        try:
            rows = open_data(path, keep_rejected=True)
        except InputError:
            continue  # not a test set, so it holds no reviews
        _keep_reviews(rows, "--out", str(path))


def _keep_reviews(rows: Iterable[Sample], flag: str, place: str) -> None:
    if any(row.review in ("approved", "rejected") for row in rows):
        raise InputError(
            f"{flag} {place} would replace reviewed rows. "
            f"Add --extend {place} to keep them, or save under another name."
        )


def _request(flags: dict[str, Any], progress: "Progress") -> "Request":
    from ragauge.generate.request import Request
    from ragauge.models.chat import LlmOptions

    as_given = ("count", "model", "extend", "from_titles", "extractor", "graph", "seed")
    return Request(
        mix=pairs(listed(flags["mix"]), "--mix"),
        keywords=listed(flags["keywords"]),
        llm=LlmOptions(**{name: flags[name] for name in LLM_FLAGS}),
        progress=progress,
        **{name: flags[name] for name in as_given},
    )


def _present(testset: "Testset", saved: list[str], as_json: bool, dry_run: bool) -> None:
    from ragauge.report.display import counted, money, printable

    for note in testset.notes:
        click.echo(printable(note), err=True)
    usage = testset.usage
    spent = (
        f"{counted(usage.requests, 'request')}, {usage.input_tokens:,} input tokens, "
        f"{usage.output_tokens:,} output tokens, cost {money(usage.cost)}."
    )
    if as_json:
        made = {"rows": len(testset), "added": testset.added, "scenarios": testset.scenarios}
        print_json(
            {"asked": testset.asked, "documents": testset.documents}
            | ({"dry_run": True} if dry_run else made | {"saved": saved})
            | {"usage": usage, "notes": testset.notes}
        )
    elif dry_run:
        click.echo(f"Estimate for one round of writing and checking: {spent} Nothing was called.")
    else:
        click.echo(printable("\n".join(_summary(testset, saved))))
        if usage.requests:
            click.echo(spent)


def _summary(testset: "Testset", saved: list[str]) -> list[str]:
    from ragauge.report.display import counted

    documents = counted(testset.documents, "document")
    if not (testset.asked or testset.scenarios):
        return [f"Read {documents}, and made no rows."]
    lines = [f"{testset.added:,} of {counted(testset.asked, 'question')}, from {documents}."]
    for scenario, found in testset.scenarios.items():
        if not (found.asked or found.kept):
            continue
        rejected = sum(found.rejected.values())
        lines.append(
            f"  {scenario:<21}{found.kept:>4} kept of {found.asked:>3} asked for"
            + (f", {rejected} rejected" if rejected else "")
        )
        if found.shortfall:
            lines.append(f"      Short: {found.shortfall}.")
            lines += [f"      {n} × {reason}" for reason, n in list(found.rejected.items())[:3]]
    if saved:
        lines.append(f"Saved {counted(len(testset), 'row')}: {', '.join(saved)}")
    return lines
