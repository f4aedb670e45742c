"""`ragauge eval`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ragauge.cli import options as shared
from ragauge.cli.options import pairs, print_json
from ragauge.core.errors import InputError

if TYPE_CHECKING:
    from ragauge.runs.evaluate import Estimate
    from ragauge.runs.options import Options
    from ragauge.runs.targets.base import Target

FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.FloatRange(min=0, min_open=True)
LLM_FLAGS = ("base_url", "concurrency", "budget", "timeout", "batch_out", "batch_in")


@click.command("eval")
@click.argument("data")
@shared.metrics_option
@shared.column_option
@shared.limit_option
@shared.name_option
@click.option(
    "--param", multiple=True, metavar="KEY=VALUE", help="Record a setting of your system."
)
@shared.out_option
@shared.json_option
@shared.judge_option
@shared.base_url_option
@click.option("--escalate", metavar="MODEL", help="Send only the doubtful rows to this LLM.")
@click.option("--calibration", type=FILE, help="A file that `ragauge calibrate` saved.")
@click.option("--concurrency", type=click.IntRange(min=1), help="Most LLM requests at once.")
@click.option("--timeout", type=POSITIVE, metavar="SECONDS", help="For one LLM request.")
@click.option("--budget", type=click.FloatRange(min=0), metavar="USD", help="A hard cap on cost.")
@click.option("--dry-run", is_flag=True, help="Estimate requests, tokens and cost; call nothing.")
@click.option(
    "--batch-out", type=FILE, help="Write the pending requests to a batch file, and stop."
)
@click.option("--batch-in", type=FILE, help="Take the judge's replies from a batch file.")
@click.option(
    "--engine",
    type=click.Choice(["local", "ray"]),
    default="local",
    help="Score here, or on the Ray cluster at RAY_ADDRESS.",
)
@click.option("--target", help="Your system: module:name, a URL, or PROVIDER:MODEL with --prompt.")
@click.option("--target-input", multiple=True, metavar="THEIRS=FIELD", help="What to give it.")
@click.option(
    "--target-output", multiple=True, metavar="FIELD=PATH", help="Where its reply has it."
)
@click.option("--target-header", multiple=True, metavar="NAME=TEXT", help="May use ${VARIABLE}.")
@click.option("--target-config", multiple=True, metavar="KEY=VALUE", help="For a graph's config.")
@click.option("--target-concurrency", type=click.IntRange(min=1), default=4, show_default=True)
@click.option("--target-timeout", type=POSITIVE, default=120, metavar="SECONDS", show_default=True)
@click.option(
    "--target-base-url", metavar="URL", help="A model target's server, if not --base-url."
)
@click.option("--prompt", type=FILE, help="The prompt for a model target.")
@click.option(
    "--answer-from",
    type=click.Choice(["contexts", "gold", "nothing"]),
    default="contexts",
    help="What a model target is shown.",
)
@click.option("--resume", is_flag=True, help="Reuse the target's answers from an unfinished run.")
@click.option("--require", multiple=True, metavar="RULE", help="Gate, as in 'faithfulness>=0.8'.")
@click.option("--confidence", is_flag=True, help="Gate on the interval's bound, not on the mean.")
@click.option("--baseline", metavar="RUN", help="Fail on a real drop from this run.")
@click.option("--max-drop", type=float, metavar="X", help="Pass only if a drop of X is ruled out.")
def command(data: str, out: tuple[Path, ...], as_json: bool, dry_run: bool, **flags: Any) -> None:
    """Score DATA: a file, or a stored dataset (`name`, `name@3`).

    Exit status: 0 done, 1 the gate failed, 2 bad input, 3 no verdict.
    """
    from ragauge.cli.progress import progress_bars
    from ragauge.cli.show import present
    from ragauge.core.loops import run_sync
    from ragauge.report.export import check_output
    from ragauge.runs.evaluate import estimate, evaluate
    from ragauge.store.database import Store

    for path in out:
        check_output(path)
        if path.exists() and Path(data).exists() and path.samefile(data):
            raise InputError(f"--out {path} would overwrite the data. Name another file.")
    with Store() as store:
        if dry_run:
            _print_estimate(run_sync(estimate(data, _options(flags), store)), as_json)
            return
        # What users' own code prints must not mix with the results.
        with progress_bars() as progress, redirect_stdout(sys.stderr):
            run = run_sync(evaluate(data, _options(flags, progress=progress), store))
        present(run, out, as_json)
    sys.exit(run.exit_status)


def _options(flags: dict[str, Any], **more: Any) -> "Options":
    from ragauge.models.chat import LlmOptions
    from ragauge.runs.options import Options

    as_given = flags.keys() & Options.__dataclass_fields__.keys() - {"target"}
    return Options(
        llm=LlmOptions(**{name: flags[name] for name in LLM_FLAGS if flags[name] is not None}),
        params=pairs(flags["param"], "--param"),
        columns=pairs(flags["column"], "--column"),
        target=_target(flags),
        **{name: flags[name] for name in as_given},
        **more,
    )


def _target(flags: dict[str, Any]) -> "Target | None":
    from ragauge.runs.targets.base import Target

    if not flags["target"]:
        if flags["prompt"]:
            raise InputError("--prompt goes with --target PROVIDER:MODEL.")
        return None
    return Target(
        system=flags["target"],
        inputs=pairs(flags["target_input"], "--target-input"),
        outputs=pairs(flags["target_output"], "--target-output"),
        headers=pairs(flags["target_header"], "--target-header"),
        config=pairs(flags["target_config"], "--target-config"),
        prompt=flags["prompt"],
        answer_from=flags["answer_from"],
        base_url=flags["target_base_url"] or flags["base_url"],
        concurrency=flags["target_concurrency"],
        timeout=flags["target_timeout"],
    )


def _print_estimate(estimate: "Estimate", as_json: bool) -> None:
    from ragauge.report.display import money

    usage = estimate.usage
    if as_json:
        print_json({"run": None, "dry_run": True, "rows": estimate.rows, "usage": usage})
        return
    click.echo(
        f"{estimate.rows:,} rows: {', '.join(estimate.metrics)}\n"
        f"Estimate: {usage.requests:,} requests, {usage.input_tokens:,} input tokens, "
        f"{usage.output_tokens:,} output tokens, cost {money(usage.cost)}. Nothing was called."
    )
