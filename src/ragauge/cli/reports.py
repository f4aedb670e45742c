"""What `compare` and `calibrate` share: options for an LLM, and ways to put out a report."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec

from ragauge.cli.options import base_url_option, judge_option, print_json
from ragauge.core.errors import InputError
from ragauge.core.files import write_text

if TYPE_CHECKING:
    from ragauge.report.blocks import Block

Command = TypeVar("Command", bound=Callable[..., Any])


def llm_options(command: Command) -> Command:
    for option in (
        click.option("--timeout", type=float, metavar="SECONDS", help="For one LLM request."),
        click.option("--budget", type=float, metavar="USD", help="A hard cap on cost."),
        click.option("--concurrency", type=int, metavar="N", help="Most LLM requests at once."),
        base_url_option,
        judge_option,
    ):
        command = option(command)
    return command


def check_outputs(out: Sequence[Path], suffixes: tuple[str, ...], inputs: Sequence[str]) -> None:
    from ragauge.report.export import check_output

    for path in out:
        check_output(path, suffixes)
        if path.exists() and any(Path(each).is_file() and path.samefile(each) for each in inputs):
            raise InputError(f"--out {path} would overwrite a run. Name another file.")


def present(
    document: Any, blocks: Sequence["Block"], out: Sequence[Path], as_json: bool, *, saved: Any
) -> None:
    """`document` is what `--json` prints, and `saved` what a .json file gets."""
    from ragauge.report.blocks import blocks_markdown, print_blocks

    for path in out:
        if path.suffix.lower() == ".json":
            write_text(path, msgspec.json.format(msgspec.json.encode(saved).decode()) + "\n")
        elif path.suffix.lower() == ".md":
            write_text(path, blocks_markdown(blocks))
    if as_json:
        print_json(document)
    else:
        print_blocks(blocks)
    if out:
        click.echo(f"Wrote {', '.join(map(str, out))}", err=True)
