"""What every judge offers."""

from abc import ABC, abstractmethod

from ragauge.core.findings import Findings, Inquiry, Usage
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample


class Judge(ABC):
    """Answers an inquiry about one sample. Making a judge loads no model and calls nothing."""

    concurrency: int = 1
    """How many calls of `find` are worth having under way at once."""

    @property
    @abstractmethod
    def info(self) -> JudgeInfo:
        """Its identity, for the run's record. Never holds a key."""

    @property
    def usage(self) -> Usage:
        """What it has spent so far. Replies from the cache are free."""
        return Usage()

    @abstractmethod
    def check(self, inquiry: Inquiry) -> None:
        """Raise `InputError` if it cannot answer such an inquiry. Called before any work."""

    @abstractmethod
    async def find(self, sample: Sample, inquiry: Inquiry) -> Findings:
        """Answer every need, or name it in `failures` with the cause.

        The answer is not blank for needs that read it, and nor is the reference. The contexts
        may be empty. Raises `ModelError` or `RunStopped` only when no other row could succeed.
        """

    def notes(self) -> list[str]:
        """What the user should be told once every row has been judged."""
        return []

    async def finish(self) -> None:  # noqa: B027
        """Called after the last row. Raises `RunStopped` if verdicts are still to come."""

    async def aclose(self) -> None:  # noqa: B027
        """Release connections and threads."""
