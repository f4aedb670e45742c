"""The Python entry point to test-set generation."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ragauge.core.loops import run_sync
from ragauge.core.settings import load_settings
from ragauge.generate.pipeline import generate
from ragauge.generate.request import Request, Testset
from ragauge.models.chat import LlmOptions
from ragauge.store.database import Store


async def agenerate_testset(
    documents: Any,
    n: int | None = None,
    *,
    model: str | None = None,
    mix: Mapping[str, float | str] | None = None,
    keywords: Sequence[str] = (),
    personas: Any = None,
    features: Any = None,
    extend: Any = None,
    from_titles: bool = False,
    extractor: Literal["local", "llm"] = "local",
    graph: str | os.PathLike[str] | None = None,
    seed: int = 0,
    store: str | os.PathLike[str] | None = None,
    **llm: Any,
) -> Testset:
    """Write and verify `n` questions about `documents`.

    `documents` is one or many of: files, folders, URLs, feeds, chunks and LangChain documents.
    The options are those of `ragauge generate`; `llm` takes `base_url`, `budget`, `concurrency`,
    `timeout`, `dry_run`, `batch_out` and `batch_in`.
    """
    settings = load_settings()
    request = Request(
        count=n,
        model=model or settings.option("model"),
        mix=mix,
        keywords=[keywords] if isinstance(keywords, str) else keywords,
        personas=personas,
        features=features,
        extend=extend,
        from_titles=from_titles,
        extractor=extractor,
        graph=Path(graph) if graph else None,
        seed=seed,
        llm=LlmOptions(**{"base_url": settings.option("base_url"), **llm}),
    )
    with Store(store) as opened:
        return await generate(documents, request, opened)


def generate_testset(documents: Any, n: int | None = None, **options: Any) -> Testset:
    """`agenerate_testset`, for code that is not async. It works in a notebook too."""
    return run_sync(agenerate_testset(documents, n, **options))
