"""Putting every row to the target, and writing down each answer as it comes."""

import asyncio
import dataclasses
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing

from ragauge.core.errors import InputError, ModelError, RunStopped, describe_exception
from ragauge.core.imports import import_object
from ragauge.core.results import Result, TargetCall
from ragauge.core.sample import OUTPUT_FIELDS, Sample
from ragauge.runs.concurrency import map_in_order
from ragauge.runs.targets.base import Caller, Target, check_inputs
from ragauge.runs.targets.code import code_caller
from ragauge.runs.targets.replies import Reply, check_outputs, read_reply
from ragauge.store.runs import RunRecords
from ragauge.tracing.evaluation import RunTracer

MODEL_PROVIDERS = ("openai", "azure", "anthropic", "gemini", "openrouter", "ollama", "hf")


def open_caller(target: Target) -> Caller:
    check_inputs(target.inputs)
    check_outputs(target.outputs)
    system = target.system
    if not isinstance(system, str):
        named = system if hasattr(system, "__qualname__") else type(system)
        return code_caller(system, f"{named.__module__}:{named.__qualname__}", target)
    if system.startswith(("http://", "https://")):
        from ragauge.runs.targets.http import HttpCaller

        return HttpCaller(system, target)
    if system.partition(":")[0] in MODEL_PROVIDERS:
        from ragauge.runs.targets.generator import GeneratorCaller

        return GeneratorCaller(system, target)
    if ":" not in system:
        raise InputError(f'A target is module:name, a URL or PROVIDER:MODEL; not "{system}".')
    return code_caller(import_object(system), system, target)


class Asker:
    def __init__(self, caller: Caller, target: Target, tracer: RunTracer) -> None:
        self._caller, self._target, self._tracer = caller, target, tracer

    async def ask_all(
        self,
        samples: Iterable[Sample],
        records: RunRecords,
        key: int,
        advance: Callable[[int], None],
    ) -> None:
        """Ask about each row that the run has no answer for."""
        answered = records.answered_positions(key)
        advance(len(answered))

        async def ask_and_keep(numbered: tuple[int, Sample]) -> None:
            position, sample = numbered
            records.keep_answer(key, position, await self._ask(sample))
            advance(1)

        waiting = (row for row in enumerate(samples) if row[0] not in answered)
        async with aclosing(map_in_order(ask_and_keep, waiting, self._target.concurrency)) as asked:
            async for _ in asked:
                pass

    async def _ask(self, sample: Sample) -> Result:
        span = self._tracer.span(self._caller.label, sample.question, {"row": sample.id})
        reply, cause = Reply({}, None, joined=False), None
        started = time.perf_counter()
        try:
            with span:
                async with asyncio.timeout(self._target.timeout) as limit:
                    reply = read_reply(await self._caller.call(sample), self._target.outputs)
                span.set(output=reply.fields.get("answer"))
        except (ModelError, RunStopped):
            raise
        except (Exception, SystemExit) as error:
            late = f"no reply in {self._target.timeout:g} s"
            cause = late if limit.expired() else describe_exception(error)
        seconds, traced_usage = time.perf_counter() - started, self._tracer.usage(span)
        call = TargetCall(seconds, cause, reply.usage or traced_usage, span.trace_id, reply.joined)
        outputs = {**dict.fromkeys(OUTPUT_FIELDS), **reply.fields}
        return Result(dataclasses.replace(sample, **outputs), {}, target_call=call)
