"""What a metric is. Built-in metrics and users' own are made the same way."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, overload

from ragauge.core.cache import digest
from ragauge.core.findings import NOTHING, Need, Rubric
from ragauge.core.results import MetricInfo
from ragauge.core.sample import Sample
from ragauge.core.score import Score

Value = Score | float | bool | None
Guard = Callable[[Sample], Score | None]


class Metric:
    """Subclass this and write `score`, or put `@metric` on a function.

    `score(self, sample)` returns a number, a bool or a `Score`, or `None` to skip the row. It may
    be async, and takes the `Findings` too where the metric has needs.

    `reads` names the fields without which it cannot run; "a|b" means that either will do.
    `needs` are the findings that it wants from the judge.
    """

    name: str = ""
    reads: tuple[str, ...] = ()
    needs: Need = NOTHING
    rubric: Rubric | None = None
    range: tuple[float, float] = (0.0, 1.0)
    higher_is_better: bool = True
    binary: bool = False
    version: str = ""
    score: Callable[..., Value | Awaitable[Value]]

    def __init_subclass__(cls) -> None:
        cls.name = cls.__dict__.get("name") or cls.__name__

    def settle(self, sample: Sample) -> Score | None:
        """The score, where the sample alone decides it. The judge is then not asked."""
        return None

    def needs_for(self, sample: Sample) -> Need:
        return self.needs

    @property
    def info(self) -> MetricInfo:
        version = self.version or _version_of(type(self), sorted(map(repr, vars(self).items())))
        low, high = self.range
        return MetricInfo(version, low, high, self.higher_is_better, self.binary, bool(self.needs))

    def __repr__(self) -> str:
        return f"<Metric {self.name}>"


class BatchMetric(Metric):
    """A metric that needs no judge, and is fastest on many rows at once."""

    def score_all(self, samples: Sequence[Sample]) -> list[Score]:
        raise NotImplementedError

    def ceilings(self, samples: Sequence[Sample]) -> list[float] | None:
        """The best value that each row's gold allows, if that can be less than the top."""
        return None


class FunctionMetric(Metric):
    """What `@metric` makes. It can still be called as the function that it was."""

    def __init__(
        self, function: Callable[..., Any], guards: Sequence[Guard] = (), **declared: Any
    ) -> None:
        if unknown := set(declared) - set(Metric.__annotations__):
            raise TypeError(f"@metric has no option named {', '.join(sorted(unknown))}")
        self.score, self.guards, self.__doc__ = function, guards, function.__doc__
        self.name = getattr(function, "__name__", type(function).__name__)
        self.binary = getattr(function, "__annotations__", {}).get("return") in (bool, "bool")
        vars(self).update(declared)
        self.version = self.version or _version_of(function)

    def settle(self, sample: Sample) -> Score | None:
        return next((score for guard in self.guards if (score := guard(sample))), None)

    def __call__(self, *args: Any) -> Any:
        return self.score(*args)


@overload
def metric(function: Callable[..., Any], /) -> FunctionMetric: ...
@overload
def metric(**declared: Any) -> Callable[[Callable[..., Any]], FunctionMetric]: ...
def metric(function: Callable[..., Any] | None = None, /, **declared: Any) -> Any:
    """Make a metric of a function, sync or async, that takes a `Sample`.

    The options are `Metric`'s attributes: `@metric(range=(0, 500), higher_is_better=False)`.
    """
    if function is None:
        return lambda decorated: FunctionMetric(decorated, **declared)
    return FunctionMetric(function, **declared)


def _version_of(code: Any, *parameters: Any) -> str:
    try:
        source = inspect.getsource(code)
    except (OSError, TypeError):  # typed at a prompt
        source = getattr(code, "__qualname__", "")
    return digest(source, parameters)[:8]
