"""The local judge settles the rows that it is sure of, and an LLM the rest."""

import asyncio
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from ragauge.core.cache import digest
from ragauge.core.errors import InputError
from ragauge.core.findings import NOTHING, Decision, Findings, Inquiry, Need, Support, Usage
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge

MOST_DOUBT = 0.2
"""A row goes to the LLM if the local judge gives some finding more than this chance of error."""


class EscalatingJudge(Judge):
    """What the local judge cannot do at all, such as rubrics, always goes to the LLM."""

    def __init__(self, local: Judge, remote: Judge) -> None:
        self._local, self._remote = local, remote
        self._local_slots = asyncio.Semaphore(max(local.concurrency, 2))
        self.concurrency = local.concurrency + remote.concurrency
        self._remote_only = NOTHING
        for need in Need:
            try:
                local.check(Inquiry(need))
            except InputError:
                self._remote_only |= need

    @property
    def info(self) -> JudgeInfo:
        local, remote = self._local.info, self._remote.info
        version = digest(local.version, remote.version, MOST_DOUBT)[:8]
        parameters = {**local.parameters, **remote.parameters, "most_doubt": MOST_DOUBT}
        return JudgeInfo(f"{local.name}, escalating to {remote.name}", version, parameters)

    @property
    def usage(self) -> Usage:
        return self._local.usage + self._remote.usage

    def check(self, inquiry: Inquiry) -> None:
        self._remote.check(inquiry)

    async def find(self, sample: Sample, inquiry: Inquiry) -> Findings:
        local_needs = inquiry.needs & ~self._remote_only
        found = Findings()
        if local_needs:
            async with self._local_slots:
                found = await self._local.find(sample, Inquiry(local_needs))
        is_doubtful = bool(found.failures) or any(
            doubt(getattr(found, need.field)) > MOST_DOUBT for need in local_needs
        )
        # A row's findings are counted together, so a doubtful row changes hands whole.
        remote_needs = inquiry.needs if is_doubtful else inquiry.needs & self._remote_only
        if not remote_needs:
            return found
        second = await self._remote.find(sample, Inquiry(remote_needs, inquiry.rubrics))
        kept = {need.field: getattr(found, need.field) for need in inquiry.needs & ~remote_needs}
        return replace(second, **kept, record=replace(second.record, escalated=is_doubtful))

    def notes(self) -> list[str]:
        return [*self._local.notes(), *self._remote.notes()]

    async def finish(self) -> None:
        await self._local.finish()
        await self._remote.finish()

    async def aclose(self) -> None:
        await self._local.aclose()
        await self._remote.aclose()


def doubt(finding: Any) -> float:
    """The chance that a finding is wrong; for a list of decisions, the share expected to be."""
    match finding:
        case Decision():
            return _chance_of_error(finding.yes, finding.probability)
        case Support(claims=claims) if claims:
            overall = _chance_of_error(all(c.supported for c in claims), finding.probability)
            return max(overall, fmean(_chance_of_error(c.supported, c.probability) for c in claims))
        case (Decision(), *_):
            return fmean(map(doubt, finding))
    return 0.0


def _chance_of_error(yes: bool, chance_of_yes: float | None) -> float:
    if chance_of_yes is None:
        return 0.0
    return 1 - chance_of_yes if yes else chance_of_yes
