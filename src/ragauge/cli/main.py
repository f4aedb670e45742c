"""The `ragauge` command. A subcommand's module is imported only when it is used."""

import importlib
import os
import sys
from typing import Any

import click

from ragauge import __version__
from ragauge.core.errors import RagaugeError, describe_exception

COMMANDS = {
    "eval": "Score a file or a stored dataset, and gate a release on it.",
    "rank": "Compute rank metrics from TREC files.",
    "runs": "List runs.",
    "show": "Print or export a run again.",
    "compare": "Compare runs row by row, with intervals.",
    "calibrate": "Check the judge against people's labels.",
    "generate": "Make a test set from documents or feeds.",
    "dataset": "Keep versioned golden sets.",
    "lab": "Try reference RAG strategies on your documents.",
    "serve": "Serve the web app, take in traces, score them and alert.",
    "demo": "Run the whole loop on the bundled example.",
    "example": "Copy the bundled example into a folder.",
}
NO_VERDICT = 3


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        from ragauge.cli.options import with_common_options

        module = importlib.import_module(f"ragauge.cli.{cmd_name}")
        return with_common_options(module.command, ctx, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except (Exception, KeyboardInterrupt) as error:
            if ctx.meta.get("debug") or ctx.params["debug"]:
                raise
            message, status = _explain(error)
            click.echo(message, err=True)
            sys.exit(status)


def _explain(error: BaseException) -> tuple[str, int]:
    if isinstance(error, RagaugeError):
        lead = "Stopped" if error.exit_status == NO_VERDICT else "Error"
        return f"{lead}: {error}", error.exit_status
    if isinstance(error, KeyboardInterrupt | click.Abort):
        return "\nInterrupted. Finished work is kept, and the same command picks it up.", NO_VERDICT
    return f"Error: {describe_exception(error)}\n--debug shows where.", NO_VERDICT


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ragauge")
@click.option("--debug", is_flag=True, envvar="RAGAUGE_DEBUG", help="Show tracebacks.")
def main(debug: bool) -> None:
    """Find out whether your RAG system works, see the evidence, and learn what to fix."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
