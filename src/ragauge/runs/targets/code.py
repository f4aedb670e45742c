"""Targets that are Python objects: functions, graphs and chains, and query engines."""

import inspect
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from functools import partial
from typing import Any

from ragauge.core.errors import InputError
from ragauge.core.loops import in_thread
from ragauge.core.sample import Sample
from ragauge.runs.targets.base import Caller, Target, mapped_inputs, visible_fields

QUESTION_KEYS = ("question", "query", "input", "user_input")
HISTORY_KEYS = ("history", "chat_history")


def code_caller(system: Any, label: str, target: Target) -> Caller:
    if hasattr(system, "invoke") or hasattr(system, "ainvoke"):
        return GraphCaller(system, label, target)
    for method in ("query", "retrieve"):  # LlamaIndex's engines and retrievers
        if callable(bound := getattr(system, method, None)):
            return FunctionCaller(bound, label, target)
    if callable(system):
        return FunctionCaller(system, label, target)
    raise InputError(f"The target {label} is not a function, and has no invoke or query method.")


class FunctionCaller(Caller):
    """Passes the question first, and the history to a parameter named for it."""

    def __init__(self, function: Callable[..., Any], label: str, target: Target) -> None:
        self._function, self.label = function, label
        signature = inspect.signature(function)
        self._inputs = dict(target.inputs)
        self._question_first = not self._inputs
        if self._question_first:
            first, *others = list(signature.parameters) or [""]
            self._inputs = {name: "history" for name in others if name in HISTORY_KEYS}
            if first == "messages":
                self._inputs, self._question_first = {"messages": "messages"}, False
        try:
            signature.bind(
                *[""] * self._question_first, **{k.split(".")[0]: "" for k in self._inputs}
            )
        except TypeError as error:
            raise InputError(
                f"The target {label}{signature} cannot be called with a row: {error}. "
                "Map its arguments with --target-input ARGUMENT=FIELD."
            ) from error

    async def call(self, sample: Sample) -> Any:
        first = [sample.question] if self._question_first else []
        return await _finish(partial(self._function, *first, **mapped_inputs(sample, self._inputs)))


class GraphCaller(Caller):
    """Anything with `invoke`. Each row gets a thread of its own, so that no memory carries over."""

    def __init__(self, graph: Any, label: str, target: Target) -> None:
        self._graph, self.label, self._config = graph, label, target.config
        self._inputs = dict(target.inputs) or _default_inputs(graph, label)
        method = getattr(graph, "invoke", None) or graph.ainvoke
        self._takes_config = "config" in inspect.signature(method).parameters

    async def call(self, sample: Sample) -> Any:
        given = mapped_inputs(sample, self._inputs) or visible_fields(sample)["question"]
        if hasattr(self._graph, "ainvoke"):
            try:
                return await self._graph.ainvoke(given, **self._options())
            except NotImplementedError:  # as from a checkpointer that is sync only
                if not hasattr(self._graph, "invoke"):
                    raise
        return await _finish(partial(self._graph.invoke, given, **self._options()))

    def _options(self) -> dict[str, Any]:
        if not self._takes_config:
            return {}
        config = dict(self._config)
        run_keys = ("recursion_limit", "tags", "metadata", "callbacks", "run_name")
        own = {key: config.pop(key) for key in run_keys if key in config}
        if "recursion_limit" in own:
            own["recursion_limit"] = int(own["recursion_limit"])
        configurable = {**config.pop("configurable", {}), **config, "thread_id": uuid.uuid4().hex}
        return {"config": {**own, "configurable": configurable}}


def _default_inputs(graph: Any, label: str) -> dict[str, str]:
    """Fill the keys of the graph's state that we know. No keys means the bare question."""
    if hasattr(graph, "builder"):  # LangGraph, whose JSON schema fails on typing.TypedDict
        keys = list(graph.builder.schemas[graph.builder.input_schema])
    elif hasattr(graph, "get_input_jsonschema"):
        keys = list(graph.get_input_jsonschema().get("properties", ()))
    else:
        return {}
    inputs = {key: "question" for key in keys if key in QUESTION_KEYS}
    inputs |= {key: "history" for key in keys if key in HISTORY_KEYS}
    if "messages" in keys:
        inputs["messages"] = "messages"
    if keys and not {"question", "messages"} & set(inputs.values()):
        raise InputError(
            f"The target {label} takes {', '.join(keys)}. Say which is the question with "
            f"--target-input {keys[0]}=question."
        )
    return inputs


async def _finish(call: Callable[[], Any]) -> Any:
    """Call sync or async code, and read a streamed reply to its end."""
    reply = call() if inspect.iscoroutinefunction(call) else await in_thread(call)
    if inspect.isawaitable(reply):
        reply = await reply
    if isinstance(reply, AsyncIterator):
        return _joined([piece async for piece in reply])
    if isinstance(reply, Iterator):
        return _joined(await in_thread(partial(list, reply)))
    if hasattr(reply, "response_gen"):  # LlamaIndex's streaming response
        return await in_thread(reply.get_response)
    return reply


def _joined(pieces: list[Any]) -> Any:
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    parts = [piece for piece in pieces if isinstance(piece, Mapping)]
    if not parts:
        return text if text or not pieces else pieces
    merged: dict[str, Any] = {"answer": text} if text else {}
    for key, value in (item for part in parts for item in part.items()):
        is_more_text = isinstance(value, str) and isinstance(merged.get(key), str)
        merged[key] = merged[key] + value if is_more_text else value
    return merged
