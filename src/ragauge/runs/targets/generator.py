"""A model and a prompt, tested alone: no retrieval of its own."""

import re
from pathlib import Path
from typing import Any

from ragauge.core.cache import NoCache
from ragauge.core.errors import InputError
from ragauge.core.sample import Chunk, Sample
from ragauge.models.chat import LlmOptions
from ragauge.models.writers import open_writer
from ragauge.runs.targets.base import Caller, Target

PLACEHOLDER = re.compile(r"\{\{?\s*(question|contexts?|history)\s*\}?\}")
FIELD_TO_ANSWER_FROM = {"contexts": "contexts", "gold": "reference_contexts"}


class GeneratorCaller(Caller):
    """A prompt with `{question}` is the whole message. One without is the system prompt."""

    def __init__(self, spec: str, target: Target) -> None:
        self.label, self._field = spec, FIELD_TO_ANSWER_FROM.get(target.answer_from)
        self.reads = ("question", self._field) if self._field else ("question",)
        self.retrieves = False
        prompt = _read_prompt(spec, target.prompt)
        named = {name.rstrip("s") for name in PLACEHOLDER.findall(prompt)}
        self._system, self._template = (
            ("", prompt) if "question" in named else (prompt, "{question}")
        )
        if "history" not in named:
            self._template = "{history}" + self._template
        if self._field and "context" not in named:
            self._template = "{contexts}\n\n" + self._template
        options = LlmOptions(
            base_url=target.base_url, concurrency=target.concurrency, timeout=target.timeout
        )
        # No cache: a system's answers belong to one run.
        self._writer = open_writer(spec, NoCache(), options)

    async def call(self, sample: Sample) -> Any:
        chunks: tuple[Chunk, ...] = (getattr(sample, self._field) or ()) if self._field else ()
        passages = "\n\n".join(f"[{number}] {text}" for number, text in enumerate(chunks, 1))
        values = {
            "question": sample.question or "",
            "context": passages,
            "history": "".join(f"{turn.role}: {turn.content}\n" for turn in sample.history),
        }
        # One pass, so that braces in a user's text are never read as placeholders.
        system, user = (
            PLACEHOLDER.sub(lambda match: values[match[1].rstrip("s")], template)
            for template in (self._system, self._template)
        )
        written = await self._writer.write(system, user)
        reply = {"answer": written.value, "usage": written.usage}
        return {**reply, "contexts": chunks} if self._field else reply

    async def aclose(self) -> None:
        await self._writer.aclose()


def _read_prompt(spec: str, path: str | Path | None) -> str:
    if path is None:
        raise InputError(f"The target {spec} is a model, and needs --prompt FILE.")
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"The prompt {path} cannot be read as UTF-8 text: {error}") from error
