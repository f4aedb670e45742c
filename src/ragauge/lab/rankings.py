"""A run's rankings as a TREC file, so that any other tool can score them."""

import re
from pathlib import Path
from urllib.parse import quote

from ragauge.core.files import write_text
from ragauge.runs.run import Run


def write_rankings(run: Run, folder: Path) -> Path:
    """Scores count down with the rank, since TREC tools sort by score and reorder ties."""
    lines = [
        f"{_word(row.sample.id)} Q0 {_word(chunk.id or f'unnamed-{rank}')} {rank} "
        f"{len(row.sample.contexts or ()) + 1 - rank} {_word(run.name)}\n"
        for row in run
        for rank, chunk in enumerate(row.sample.contexts or (), 1)
    ]
    write_text(path := folder / f"{quote(run.name, safe='')}.trec", "".join(lines))
    return path


def _word(text: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), text)
