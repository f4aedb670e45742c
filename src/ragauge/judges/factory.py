"""From `--judge` to a judge."""

from collections.abc import Callable, Sequence

from ragauge.core.cache import Cache
from ragauge.core.errors import InputError
from ragauge.judges.base import Judge
from ragauge.judges.escalation import EscalatingJudge
from ragauge.judges.panel import Panel
from ragauge.judges.similarity import with_configured_embeddings
from ragauge.models.chat import LlmOptions

LOCAL = "local"


def local_judge(cache: Cache) -> Judge:
    from ragauge.judges.local.judge import LocalJudge  # each kind brings heavy libraries

    return LocalJudge(cache)


def make_judge(
    specs: Sequence[str],
    cache: Cache,
    options: LlmOptions | None = None,
    escalate: str | None = None,
    local: Callable[[Cache], Judge] = local_judge,
) -> Judge:
    """The local judge, as `local` makes it, unless others are named. Several form a panel."""
    options = options or LlmOptions()

    def one_judge(spec: str) -> Judge:
        if spec == LOCAL:
            return local(cache)
        from ragauge.judges.llm.judge import LlmJudge

        return LlmJudge(spec, cache, options)

    judges = [one_judge(spec) for spec in dict.fromkeys(specs or [LOCAL])]
    judge = Panel(judges) if len(judges) > 1 else judges[0]
    if escalate:
        if set(specs) - {LOCAL} or escalate == LOCAL:
            raise InputError("--escalate names an LLM to back the local judge; leave out --judge.")
        judge = EscalatingJudge(judge, one_judge(escalate))
    return with_configured_embeddings(judge, cache, options)
