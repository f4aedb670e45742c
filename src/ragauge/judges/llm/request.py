"""One request: the row, then its tasks, and the schema of the reply."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ragauge.judges.llm.claims import Claims
from ragauge.judges.llm.sheet import Sheet
from ragauge.judges.llm.task import Task, expect_keys
from ragauge.judges.prompts import prompt
from ragauge.models.chat.schemas import Schema, record

LEAD_IN = 3
"""Sentences shown before those to be judged, so that their pronouns can be resolved."""


@dataclass(frozen=True)
class Request:
    sheet: Sheet
    tasks: list[Task]

    @cached_property
    def text(self) -> str:
        parts = frozenset().union(*(task.reads for task in self.tasks))
        rules = [prompt("claim_rules")] if any(isinstance(t, Claims) for t in self.tasks) else []
        asked = [f'"{task.name}": {task.instruction(self.sheet)}' for task in self.tasks]
        return "\n".join([self.sheet.render(parts, self._excerpts()), "# Tasks", *rules, *asked])

    @property
    def schema(self) -> Schema:
        shared: dict[str, Schema] = {}
        root = record(**{task.name: task.schema(self.sheet, shared) for task in self.tasks})
        return {**root, "$defs": shared} if shared else root

    @cached_property
    def reply_tokens(self) -> int:
        return sum(task.reply_tokens(self.sheet) for task in self.tasks)

    @property
    def reads_chunks(self) -> bool:
        return any("chunks" in task.reads for task in self.tasks)

    def parse(self, reply: dict[str, Any]) -> dict[str, Any]:
        """Each task's checked reply, by its name. Raises `ValueError`."""
        names = [task.name for task in self.tasks]
        expect_keys({name: None for name in names if name in reply}, names)
        parsed = {}
        for task in self.tasks:
            try:
                parsed[task.name] = task.parse(reply[task.name], self.sheet)
            except ValueError as error:
                raise ValueError(f'in "{task.name}", {error}') from None
        return parsed

    def _excerpts(self) -> dict[str, Collection[str]]:
        """A long text that is judged a stretch at a time is shown a stretch at a time."""
        excerpts: dict[str, Collection[str]] = {}
        for part in ("answer", "reference"):
            readers = [task for task in self.tasks if part in task.reads]
            if (
                len(readers) == 1
                and isinstance(task := readers[0], Claims)
                and task.subject == part
            ):
                keys = list(self.sheet.lines(part))
                first, last = keys.index(task.keys[0]), keys.index(task.keys[-1])
                excerpts[part] = keys[max(0, first - LEAD_IN) : last + 1]
        return excerpts
