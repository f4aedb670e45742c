"""`ragauge example`"""

from pathlib import Path

import click

from ragauge.example import copy_example


@click.command("example")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="example")
def command(folder: Path) -> None:
    """Copy the bundled example into FOLDER: a handbook, questions and two systems' answers."""
    copies = copy_example(folder)
    click.echo(
        f"Wrote {len(copies)} files. Next: ragauge eval {folder / 'answers.jsonl'}", err=True
    )
