"""A run, as users and reports read it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec

from ragauge.core.findings import Usage
from ragauge.core.results import GateResult, MetricSummary, Outcome, Result, RunInfo, RunStatus

if TYPE_CHECKING:
    import pandas

GATE_EXIT_STATUS = {"pass": 0, "fail": 1, "undecided": 3}


@dataclass(frozen=True)
class Run:
    """Iterating gives each row's `Result` in input order, without holding them all in memory."""

    info: RunInfo
    outcome: Outcome
    read_all: Callable[[], Iterator[Result]] = field(repr=False)
    results_at: Callable[[Iterable[int]], dict[int, Result]] = field(repr=False)
    status: RunStatus = "finished"
    read_json: Callable[[], Iterator[str | bytes]] | None = field(default=None, repr=False)
    """Each row's JSON, undecoded, where it is to be had: faster for those who need little of it."""

    @property
    def id(self) -> str:
        return self.info.id

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def summary(self) -> dict[str, MetricSummary]:
        return self.outcome.metrics

    @property
    def usage(self) -> Usage:
        return self.outcome.usage

    @property
    def gate(self) -> GateResult | None:
        return self.outcome.gate

    @property
    def rows(self) -> list[Result]:
        return list(self)

    @property
    def is_incomplete(self) -> bool:
        """Whether it stopped early, or some score failed."""
        return self.status != "finished" or any(each.failed for each in self.summary.values())

    @property
    def exit_status(self) -> int:
        """0 for done or passed, 1 for a failed gate, 3 for no verdict."""
        if self.gate:
            return GATE_EXIT_STATUS[self.gate.verdict]
        return 3 if self.is_incomplete else 0

    def __iter__(self) -> Iterator[Result]:
        return self.read_all()

    def __len__(self) -> int:
        return self.outcome.rows

    def __repr__(self) -> str:
        means = {
            name: metric.mean and round(metric.mean, 3) for name, metric in self.summary.items()
        }
        return f"<Run {self.name} ({self.id}), {len(self)} rows: {means}>"

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        head = {"run": self.id, "name": self.name, "status": self.status}
        document: dict[str, Any] = msgspec.to_builtins(self.outcome)
        return {**head, **document, "info": msgspec.to_builtins(self.info)}

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each sample, and for each metric its value, `.status` and `.reason`."""
        import pandas

        from ragauge.datasets.results import flat_record

        frame = pandas.DataFrame([flat_record(result) for result in self])
        return frame.astype({name: "Float64" for name in self.summary if name in frame})
