"""Find out whether a RAG system works, see the evidence, and learn what to fix."""

import importlib

__version__ = "0.1.0"

_HOMES = {
    "api": ("evaluate", "aevaluate", "score", "ascore", "load_run", "export"),
    "core.errors": ("RagaugeError", "InputError", "ModelError", "RunStopped", "StoreError"),
    "core.findings": ("Claim", "Evidence", "Findings", "Need"),
    "core.results": ("Result",),
    "core.sample": ("Sample", "Chunk"),
    "core.score": ("Score",),
    "generate.testset": ("generate_testset", "agenerate_testset"),
    "metrics.base": ("Metric", "metric"),
    "metrics.rubrics": ("Rubric",),
    "metrics.rules": ("KeywordDensity", "Regex"),
    "runs.run": ("Run",),
    "runs.targets.base": ("Target",),
    "tracing.api": (
        "trace",
        "span",
        "configure_tracing",
        "feedback",
        "flush",
        "current_span",
        "tracer_provider",
        "dropped_spans",
    ),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> object:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'ragauge' has no attribute '{name}'")
    globals()[name] = found = getattr(importlib.import_module(f"ragauge.{_HOME_OF[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__
