"""From `--judge` to a judge."""

from collections.abc import Sequence

from ragauge.core.cache import Cache
from ragauge.core.errors import InputError
from ragauge.judges.base import Judge
from ragauge.judges.escalation import EscalatingJudge
from ragauge.judges.panel import Panel
from ragauge.judges.similarity import with_configured_embeddings
from ragauge.models.chat import LlmOptions

LOCAL = "local"


def make_judge(
    specs: Sequence[str],
    cache: Cache,
    options: LlmOptions | None = None,
    escalate: str | None = None,
) -> Judge:
    """The local judge unless others are named. Several form a panel."""
    options = options or LlmOptions()
    judges = [_one_judge(spec, cache, options) for spec in dict.fromkeys(specs or [LOCAL])]
    judge = Panel(judges) if len(judges) > 1 else judges[0]
    if escalate:
        if set(specs) - {LOCAL} or escalate == LOCAL:
            raise InputError("--escalate names an LLM to back the local judge; leave out --judge.")
        judge = EscalatingJudge(judge, _one_judge(escalate, cache, options))
    return with_configured_embeddings(judge, cache, options)


def _one_judge(spec: str, cache: Cache, options: LlmOptions) -> Judge:
    # Each kind is imported only when used: both bring heavy libraries.
    if spec == LOCAL:
        from ragauge.judges.local.judge import LocalJudge

        return LocalJudge(cache)
    from ragauge.judges.llm.judge import LlmJudge

    return LlmJudge(spec, cache, options)
