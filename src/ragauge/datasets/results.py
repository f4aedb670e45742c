"""Results files: nested in JSONL and JSON, and a column for each score in a table."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ragauge.core.errors import InputError
from ragauge.core.results import FORMAT_VERSION, Result, RunInfo
from ragauge.core.sample import Sample
from ragauge.datasets import cells, formats
from ragauge.datasets.columns import IMPORTED, Columns, scored_metrics
from ragauge.datasets.rows import RowReader
from ragauge.datasets.values import cell_text, plain
from ragauge.datasets.writing import write_records

RESULT_SUFFIXES = formats.WRITABLE
_DETAILS = ("probability", "claims", "chunks")
_NESTED = ("target_call", "judging")


def flat_record(result: Result) -> dict[str, Any]:
    """The sample, then for each metric its value, `.status` and `.reason`, then the `cause`."""
    record = {
        IMPORTED + name if name in result.scores else name: value
        for name, value in result.sample.to_record().items()
    }
    for name, score in result.scores.items():
        record[name] = score.value
        record[f"{name}.status"] = score.status
        record[f"{name}.reason"] = score.reason
    record["cause"] = result.cause
    return record


def write_results(path: str | os.PathLike[str], info: RunInfo, results: Iterable[Result]) -> None:
    path = Path(path)
    if formats.is_table(path):
        write_records(path, _table_rows(info, results))
    else:
        run = msgspec.Raw(msgspec.json.encode(info))
        write_records(path, ({**result.to_record(), "run": run} for result in results))


def read_results(path: str | os.PathLike[str]) -> tuple[RunInfo, Iterable[Result]]:
    """The run that a results file records, and its rows, which can be iterated more than once."""
    path = Path(path)
    runs = (row.get("run") for _, row in formats.read(path, Columns()).rows if type(row) is dict)
    try:
        run = _decoded(next(filter(None, runs), None))
        if isinstance(run, dict) and run.get("format", 0) > FORMAT_VERSION:
            raise InputError(
                f"{path} was written by a newer ragauge. "
                "Upgrade with: pip install --upgrade ragauge"
            )
        info = msgspec.convert(run, RunInfo)
    except (msgspec.MsgspecError, TypeError):
        raise InputError(
            f'{path} is not a results file: no row has the "run" that ragauge writes. '
            f"To score it first: ragauge eval {path} --out results.jsonl"
        ) from None
    return info, _Results(path)


@dataclasses.dataclass(frozen=True)
class _Results:
    path: Path

    def __iter__(self) -> Iterator[Result]:
        source = formats.read(self.path, Columns())
        reader = RowReader(Columns(), table=True)
        for number, row in source.rows:
            try:
                yield _from_table(row, reader) if source.is_table else _from_record(row)
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                cause = f"it has no {error}" if isinstance(error, KeyError) else error
                raise InputError(f"{self.path}, row {number} is not a result: {cause}") from error


def _table_rows(info: RunInfo, results: Iterable[Result]) -> Iterator[dict[str, Any]]:
    for position, result in enumerate(results):
        row = flat_record(result)
        for name, score in result.scores.items():
            if details := {k: v for k in _DETAILS if (v := getattr(score, k)) is not None}:
                row[f"{name}.details"] = _encoded(details)
        row |= {name: _encoded(value) for name in _NESTED if (value := getattr(result, name))}
        # Once is enough, and it may be longer than the rest of the row.
        yield row if position else {**row, "run": _encoded(info)}


def _from_record(row: dict[str, Any]) -> Result:
    del row["run"]
    return Result.from_record(plain(row, depth=-1))


def _from_table(row: dict[str, Any], reader: RowReader) -> Result:
    scores = {
        name: {
            "status": row[f"{name}.status"],
            "value": cells.number(row[name]),
            "reason": cells.text(row[f"{name}.reason"]),
            **(_decoded(row.get(f"{name}.details")) or {}),
        }
        for name in scored_metrics(row)
        if row[f"{name}.status"]
    }
    sample = Sample(**reader.read(row))
    if "answer" in row and sample.answer is None and not _call_failed(row):
        sample = dataclasses.replace(sample, answer="")
    outcome = {name: _decoded(row.get(name)) for name in _NESTED}
    outcome |= {"scores": scores, "cause": cells.text(row.get("cause"))}
    return Result.from_record(sample.to_record() | outcome)


def _call_failed(row: dict[str, Any]) -> bool:
    return "error" in (_decoded(row.get("target_call")) or {})


def _encoded(value: Any) -> str:
    return cell_text(msgspec.to_builtins(value))


def _decoded(cell: Any) -> Any:
    return msgspec.json.decode(cell) if cell and isinstance(cell, str) else plain(cell) or None
