"""Running a function, a coroutine or a generator inside a span."""

import functools
import inspect
import weakref
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any

from ragauge.tracing.context import CURRENT
from ragauge.tracing.live import LiveSpan

Opener = Callable[[], LiveSpan]
_DETAIL_ARGUMENTS = {
    "k": "k",
    "top_k": "k",
    "top_n": "k",
    "n_results": "k",
    "limit": "k",
    "model": "model",
    "temperature": "temperature",
}
_SECRET_ENDINGS = ("api_key", "apikey", "password", "secret", "token", "authorization")


def wrap(function: Callable[..., Any], open_span: Opener) -> Callable[..., Any]:
    """A function of the same sort, whose arguments and result are recorded."""
    record_arguments = _argument_recorder(function)

    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> LiveSpan:
        span = open_span()
        record_arguments(span, args, kwargs)
        return span

    def call(*args: Any, **kwargs: Any) -> Any:
        span = begin(args, kwargs)
        with _Step(span):
            result = function(*args, **kwargs)
        return _finish(span, result)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        span = begin(args, kwargs)
        with _Step(span):
            result = await function(*args, **kwargs)
        return _finish(span, result)

    def stream(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        pieces = function(*args, **kwargs)
        return (yield from _follow(begin(args, kwargs), pieces))

    wrapper: Callable[..., Any] = call
    if inspect.iscoroutinefunction(function):
        wrapper = call_async
    elif inspect.isgeneratorfunction(function):
        wrapper = stream
    elif inspect.isasyncgenfunction(function):
        wrapper = _async_follower(lambda *a, **k: (begin(a, k), function(*a, **k)))
    return functools.wraps(function)(wrapper)


class _Step:
    """A stretch of the wrapped code. Its span is current only then, and ends if it raises."""

    def __init__(self, span: LiveSpan) -> None:
        self._span = span
        self._inner: LiveSpan | None = span

    def __enter__(self) -> None:
        self._outer = CURRENT.get()
        CURRENT.set(self._inner)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._inner = CURRENT.get()  # a generator may yield from inside a span of its own
        CURRENT.set(self._outer)
        if error is not None:
            exhausted = isinstance(error, StopIteration | StopAsyncIteration)
            self._span.end(None if exhausted else error)


def _finish(span: LiveSpan, result: Any) -> Any:
    """End the span, or keep it open for as long as a returned generator runs."""
    followed: Any
    if inspect.isgenerator(result):
        followed = _follow(span, result)
    elif inspect.isasyncgen(result):
        followed = _async_follower(lambda: (span, result))()
    else:
        span.set(output=result)
        span.end()
        return result
    weakref.finalize(followed, span.end)  # nobody may ever start it
    return followed


def _follow(span: LiveSpan, pieces: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    step = _Step(span)
    resume: Callable[[Any], Any] = pieces.send
    sent = None
    while True:
        try:
            with step:
                piece = resume(sent)
        except StopIteration as end:
            return end.value
        span.add_piece(piece)
        try:
            resume, sent = pieces.send, (yield piece)
        except BaseException as error:
            resume, sent = pieces.throw, error


def _async_follower(
    start: Callable[..., tuple[LiveSpan, AsyncGenerator[Any, Any]]],
) -> Callable[..., AsyncGenerator[Any, Any]]:
    # Async generators have no `yield from`, so the loop itself has to be the wrapper.
    async def follow(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        span, pieces = start(*args, **kwargs)
        step = _Step(span)
        resume: Callable[[Any], Any] = pieces.asend
        sent = None
        while True:
            try:
                with step:
                    piece = await resume(sent)
            except StopAsyncIteration:
                return
            span.add_piece(piece)
            try:
                resume, sent = pieces.asend, (yield piece)
            except GeneratorExit:
                with step:
                    await pieces.aclose()
                    raise
            except BaseException as error:
                resume, sent = pieces.athrow, error

    return follow


def _argument_recorder(function: Callable[..., Any]) -> Callable[..., None]:
    # `Signature.bind` would cost more than all the rest of a span.
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # some built-in functions have none
        parameters = []
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    defaults = {p.name: p.default for p in parameters if p.name in _DETAIL_ARGUMENTS}

    def record(span: LiveSpan, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        given = dict(zip(positional, args, strict=False), **kwargs)
        if len(args) > len(positional):
            given["args"] = args[len(positional) :]
        inputs = {
            name: value
            for name, value in given.items()
            if name not in ("self", "cls") and not name.lower().endswith(_SECRET_ENDINGS)
        }
        only = next(iter(inputs.values())) if len(inputs) == 1 else None
        span.set(inputs=only if isinstance(only, str) else inputs or None)
        for name, value in (defaults | inputs).items():
            detail = _DETAIL_ARGUMENTS.get(name)
            if detail and isinstance(value, str if detail == "model" else int | float):
                span.set(**{detail: value})  # type: ignore[arg-type]

    return record
