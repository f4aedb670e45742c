"""Samples to a file that the reader gives back unchanged."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ragauge.core.sample import Sample
from ragauge.datasets import formats
from ragauge.datasets.cells import printed_references
from ragauge.datasets.values import cell_text

SAMPLE_SUFFIXES = formats.WRITABLE


def write_samples(path: str | os.PathLike[str], samples: Iterable[Sample]) -> None:
    """The extension picks the format."""
    write_records(Path(path), (sample.to_record() for sample in samples))


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    is_table = formats.is_table(path)
    formats.write(path, (_keeping_text(record, is_table) for record in records))


def _keeping_text(record: dict[str, Any], is_table: bool) -> dict[str, Any]:
    reference = record.get("reference")
    if isinstance(reference, str) and printed_references(reference) is not None:
        return {**record, "reference": cell_text([reference]) if is_table else [reference]}
    return record
