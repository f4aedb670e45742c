"""An example for a head, and the public rows that examples are made from."""

import json
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ragauge.judges.local.heads import Features

Row = dict[str, Any]


class Example(NamedTuple):
    """Each `source` weighs what its head says, whatever its size. Folds are cut by `group`.

    Examples in one `bag` share a label, which says whether all of them hold.
    """

    source: str
    group: str
    label: bool
    features: Features
    states: Sequence[float] = ()
    bag: Hashable = None


def read_rows(data: Path, name: str) -> list[Row]:
    with (data / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
