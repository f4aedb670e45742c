"""Options that several commands share, and their defaults from `ragauge.toml`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import msgspec

from ragauge.core.errors import InputError
from ragauge.core.settings import SHARED_OPTIONS, load_settings, suggest

metrics_option = click.option(
    "-m",
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="A metric, `triad`, or module:name for your own. Repeatable.",
)
judge_option = click.option(
    "--judge",
    multiple=True,
    envvar="RAGAUGE_JUDGE",
    metavar="JUDGE",
    help="`local` (the default) or PROVIDER:MODEL. Several judges vote.",
)
model_option = click.option(
    "--model", envvar="RAGAUGE_MODEL", help="The model that writes: PROVIDER:MODEL or hf:NAME."
)
base_url_option = click.option(
    "--base-url", envvar="RAGAUGE_BASE_URL", metavar="URL", help="Where the LLM's server is."
)
name_option = click.option("--name", help="A name to find it by later.")
limit_option = click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Take only the first N."
)
column_option = click.option(
    "--column", multiple=True, metavar="OURS=THEIRS", help="Read a column as one of our fields."
)
out_option = click.option(
    "--out",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write a file; its extension picks the format. Repeatable.",
)
project_option = click.option("--project", metavar="NAME", help="The project on that platform.")
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document, and nothing else."
)


def print_json(document: Any) -> None:
    text = msgspec.json.format(msgspec.json.encode(document, enc_hook=str), indent=2)
    sys.stdout.flush()
    sys.stdout.buffer.write(text + b"\n")


def listed(values: Iterable[str]) -> list[str]:
    """Read a repeatable flag whose arguments may hold several items, with commas between."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def pairs(values: Iterable[str], flag: str) -> dict[str, str]:
    """Read the KEY=VALUE arguments of a repeatable flag."""
    found = {}
    for value in values:
        key, equals, rest = value.partition("=")
        if not (key.strip() and equals):
            raise InputError(f'{flag} takes KEY=VALUE, and was given "{value}".')
        found[key.strip()] = rest.strip()
    return found


def with_common_options(command: click.Command, root: click.Context, name: str) -> click.Command:
    """Let a command take `--debug`, and its defaults from the config file."""
    if all(option.name != "debug" for option in command.params):
        command.params.append(
            click.Option(
                ["--debug"],
                is_flag=True,
                expose_value=False,
                is_eager=True,
                help="Show tracebacks.",
                callback=lambda ctx, _, value: ctx.meta.update(debug=value),
            )
        )
    if not root.resilient_parsing:
        root.default_map = {name: _configured_defaults(command, name)}
    return command


def _configured_defaults(command: click.Command, name: str) -> dict[str, Any]:
    settings = load_settings()
    options = {
        spelling.lstrip("-").replace("-", "_"): option
        for option in command.params
        if isinstance(option, click.Option)
        for spelling in (*option.opts, str(option.name))
    }
    shared = {key: settings.values[key] for key in SHARED_OPTIONS if key in settings.values}
    if name == "rank":
        shared.pop("metrics", None)  # the shared list names judged metrics too
    given = {key: value for key, value in shared.items() if key in options}
    defaults = {}
    for key, value in {**given, **settings.section(name, dict[str, Any], {})}.items():
        if (option := options.get(key.replace("-", "_"))) is None:
            hint = suggest(key, options)
            raise InputError(f'{settings.path}, [{name}]: "{key}" is not an option.{hint}')
        if isinstance(value, dict):
            value = [f"{left}={right}" for left, right in value.items()]
        many = option.multiple and not isinstance(value, list)
        defaults[str(option.name)] = [value] if many else value
    return defaults
