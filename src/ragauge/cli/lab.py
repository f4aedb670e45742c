"""`ragauge lab`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ragauge.cli import options as shared
from ragauge.cli.compare import SUFFIXES
from ragauge.cli.options import listed, pairs
from ragauge.cli.reports import check_outputs, llm_options, present
from ragauge.core.errors import InputError

if TYPE_CHECKING:
    from ragauge.lab.experiment import Outcome
    from ragauge.lab.plan import Plan
    from ragauge.runs.options import Progress

LLM_FLAGS = ("base_url", "concurrency", "budget", "timeout")


@click.command("lab")
@click.argument("docs", nargs=-1, required=True)
@click.option(
    "--dataset", required=True, metavar="DATA", help="The questions: a file or a dataset."
)
@click.option(
    "--strategy",
    multiple=True,
    metavar="NAME,...",
    help="naive, rerank, hyde, graph, crag, hybrid, parent_child, or your file.py:build. "
    "The first is the baseline.  [default: all]",
)
@click.option(
    "--chunk-size", multiple=True, metavar="N,...", help="In characters.  [default: 1000]"
)
@click.option("--chunk-overlap", type=int, default=0, metavar="N", help="In characters.")
@click.option("-k", "--k", multiple=True, metavar="N,...", help="Chunks to keep.  [default: 5]")
@click.option(
    "--embedding-model",
    multiple=True,
    metavar="MODEL,...",
    help="A Hugging Face name, a folder, or PROVIDER:MODEL.",
)
@click.option("--embedding-base-url", metavar="URL", help="The embedding model's server.")
@click.option("--reranker", metavar="MODEL", help="The cross-encoder, for rerank and crag.")
@click.option("--vector-store", metavar="KIND[=URL]", help="qdrant, chroma or memory.")
@shared.model_option
@click.option("--retrieval-only", is_flag=True, help="Use --model to search, and write no answers.")
@click.option("--fallback", metavar="MODULE:NAME", help="Your own search, for crag to turn to.")
@shared.metrics_option
@shared.column_option
@shared.limit_option
@click.option("--name", help="Put in front of each run's name.")
@shared.out_option
@click.option(
    "--rankings",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write each run's rankings there, as a TREC file.",
)
@shared.json_option
@llm_options
def command(
    docs: tuple[str, ...],
    dataset: str,
    out: tuple[Path, ...],
    rankings: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run reference RAG strategies on DOCS, and compare them.

    Exit status: 0 done, 2 bad input, 3 stopped early or some score failed.
    """
    from ragauge.cli.progress import progress_bars
    from ragauge.core.loops import run_sync
    from ragauge.lab.experiment import run_lab
    from ragauge.lab.rankings import write_rankings
    from ragauge.store.database import Store

    check_outputs(out, SUFFIXES, inputs=(dataset, *docs))
    with Store() as store:
        with progress_bars() as progress, redirect_stdout(sys.stderr):
            outcome = run_sync(run_lab(docs, dataset, _plan(flags, progress), store))
        if rankings:
            for run in outcome.runs:
                write_rankings(run, rankings)
        _present(outcome, out, as_json)
    sys.exit(max(run.exit_status for run in outcome.runs))


def _plan(flags: dict[str, Any], progress: "Progress") -> "Plan":
    from ragauge.lab.plan import Plan
    from ragauge.models.chat import LlmOptions

    def numbers(name: str) -> list[int]:
        try:
            return [int(item) for item in listed(flags[name])]
        except ValueError:
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} takes whole numbers, with commas between them.") from None

    return Plan(
        strategies=listed(flags["strategy"]),
        chunk_sizes=numbers("chunk_size"),
        ks=numbers("k"),
        embedding_models=listed(flags["embedding_model"]),
        columns=pairs(flags["column"], "--column"),
        llm=LlmOptions(**{name: flags[name] for name in LLM_FLAGS}),
        progress=progress,
        **{name: flags[name] for name in flags.keys() & Plan.__dataclass_fields__.keys()},
    )


def _present(outcome: "Outcome", out: tuple[Path, ...], as_json: bool) -> None:
    from msgspec.structs import replace

    from ragauge.report.comparison import comparison_blocks
    from ragauge.report.display import printable
    from ragauge.report.html import write_comparison_report
    from ragauge.report.lab import conclusions, lab_blocks

    for note in outcome.notes:
        click.echo(printable(note), err=True)
    comparison = outcome.comparison
    # The rows that changed are for the HTML report: here they would bury the tables.
    brief = [replace(contrast, changed=()) for contrast in comparison.comparisons]
    blocks = [
        *comparison_blocks(replace(comparison, comparisons=tuple(brief))),
        *lab_blocks(outcome),
    ]
    for path in (path for path in out if path.suffix.lower() == ".html"):
        write_comparison_report(comparison, path, outcome.advice.metric, [*conclusions(outcome)])
    document = {
        "runs": comparison.runs,
        "comparisons": comparison.comparisons,
        "recommendation": outcome.advice,
        "left_out": outcome.left_out,
        "notes": outcome.notes,
    }
    present(document, blocks, out, as_json, saved=document)
