"""How one run calls LLMs."""

import math
from pathlib import Path

from msgspec import Struct, field

from ragauge.core.errors import InputError
from ragauge.models.chat.batch import Batch
from ragauge.models.chat.ledger import Ledger

MAX_CONCURRENCY = 1024


class LlmOptions(Struct, frozen=True, kw_only=True):
    """Make one for each run: all the clients given it share one budget and one batch file."""

    base_url: str | None = None
    concurrency: int | None = None
    """The most requests in flight. By default 16, and 2 for Ollama."""
    budget: float | None = None
    """A hard cap, in dollars."""
    timeout: float | None = None
    """Seconds for one request. By default 120, and 600 for Ollama."""
    dry_run: bool = False
    batch_out: Path | None = None
    batch_in: Path | None = None
    repeat: int = 0
    """Each number has its own cache entries, so that a judge's noise can be measured."""

    ledger: Ledger = field(default_factory=Ledger)
    batch: Batch = field(default_factory=Batch)

    def __post_init__(self) -> None:
        if self.concurrency is not None and not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise InputError(f"--concurrency is from 1 to {MAX_CONCURRENCY}.")
        if self.budget is not None and not 0 <= self.budget < math.inf:
            raise InputError("--budget is a number of dollars, 0 or more.")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise InputError("--timeout is a number of seconds above 0.")
        if self.batch_in and self.batch_out and _same_file(self.batch_in, self.batch_out):
            raise InputError("--batch-out would overwrite the replies. Give it another file.")

    @property
    def offline(self) -> bool:
        """Whether nothing may be sent."""
        return bool(self.dry_run or self.batch_out or self.batch_in)


def _same_file(one: Path, other: Path) -> bool:
    return Path(one).resolve() == Path(other).resolve()
