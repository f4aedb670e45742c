"""`ragauge calibrate`"""

import sys
from pathlib import Path
from typing import Any

import click

from ragauge.cli import options as shared
from ragauge.cli.reports import check_outputs, llm_options, present

SUFFIXES = (".json", ".md")
LLM_FLAGS = ("base_url", "concurrency", "budget", "timeout")


@click.command("calibrate")
@click.argument("run")
@click.option("--label", multiple=True, metavar="METRIC=COLUMN", help="Where the labels are.")
@click.option("--random", is_flag=True, help="The labelled rows were drawn at random.")
@click.option("--require", multiple=True, metavar="RULE", help="Gate on the corrected mean.")
@click.option("--confidence", is_flag=True, help="Gate on the interval's bound, not on the mean.")
@shared.out_option
@shared.json_option
@click.option("--self-test", is_flag=True, help="Plant faults, and see what the judge catches.")
@click.option("--repeat", type=click.IntRange(2, 100), metavar="N", help="Ask an LLM N times.")
@click.option(
    "--limit",
    type=click.IntRange(1, 10_000),
    metavar="N",
    help="Rows for those two: 50 by default.",
)
@shared.metrics_option
@llm_options
def command(
    run: str, label: tuple[str, ...], out: tuple[Path, ...], as_json: bool, **flags: Any
) -> None:
    """Check RUN's judge against people's labels, from a column or from the review queue.

    --out FILE.json saves the threshold and the corrected mean for `ragauge eval --calibration`.
    """
    from ragauge.cli.progress import progress_bars
    from ragauge.core.loops import run_sync
    from ragauge.models.chat import LlmOptions
    from ragauge.report.calibration import examination_blocks
    from ragauge.runs.calibration.examination import Questions, examine
    from ragauge.runs.loading import load_run
    from ragauge.store.database import Store

    check_outputs(out, SUFFIXES, inputs=[run])
    llm = LlmOptions(**{name: flags.pop(name) for name in LLM_FLAGS})
    with Store() as store, progress_bars() as progress:
        asked = Questions(
            labels=shared.pairs(label, "--label"), llm=llm, progress=progress, **flags
        )
        found = run_sync(examine(load_run(run, store), asked, store))
    present(found, list(examination_blocks(found)), out, as_json, saved=found.calibration or found)
    sys.exit(found.exit_status)
