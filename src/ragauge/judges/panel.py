"""Several judges that vote.

On each question the panel gives the middle judge's finding, which for a yes or a no is the
majority's. A tie goes to the stricter side.
"""

import asyncio
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

from ragauge.core.cache import digest
from ragauge.core.errors import RagaugeError, describe_exception
from ragauge.core.findings import (
    Decision,
    Findings,
    Inquiry,
    JudgeRecord,
    Need,
    Rating,
    Support,
    Usage,
)
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge

FAMILIES = {
    "GPT": r"gpt|chatgpt|o[134](?![a-z0-9])|davinci",
    "Claude": r"claude|sonnet|opus|haiku",
    "Gemini": r"gemini|gemma|palm",
    "Llama": r"(?:tiny|code)?llama(?![ _-]?(?:index|cpp))",
    "Mistral": r"(?:mis|mix|minis|magis|codes)tral",
    "Qwen": r"qwen|qwq",
    "DeepSeek": r"deepseek",
    "Phi": r"phi-?\d",
    "Grok": r"grok",
    "Command": r"command-[ra]",
}
# A yes to these is not a kindness to the system, so they say nothing of leniency.
NEUTRAL = {Need.DECLINING.field, Need.SIMILARITY.field, Need.REFERENCE_SOURCES.field}
VOTED = [need for need in Need if need not in Need.ANSWER_SOURCES | Need.RATINGS]


class Panel(Judge):
    def __init__(self, judges: Sequence[Judge]) -> None:
        self.judges = judges
        self.concurrency = max(judge.concurrency for judge in judges)
        self._names = [judge.info.name for judge in judges]
        self._tally = VoteTally()

    @property
    def info(self) -> JudgeInfo:
        members = sorted((judge.info for judge in self.judges), key=lambda info: info.name)
        version = digest([(info.name, info.version) for info in members])[:12]
        parameters = {"judges": [info.name for info in members]}
        return JudgeInfo(" + ".join(info.name for info in members), version, parameters)

    @property
    def usage(self) -> Usage:
        return sum((judge.usage for judge in self.judges), Usage())

    def check(self, inquiry: Inquiry) -> None:
        for judge in self.judges:
            judge.check(inquiry)

    async def find(self, sample: Sample, inquiry: Inquiry) -> Findings:
        asked = inquiry
        if Need.ANSWER_SOURCES in inquiry.needs:  # sources are listed for one judge's claims
            asked = Inquiry(inquiry.needs | Need.ANSWER_SUPPORT, inquiry.rubrics)
        replies = await asyncio.gather(
            *(judge.find(sample, asked) for judge in self.judges), return_exceptions=True
        )
        by_name = sorted(zip(self._names, replies, strict=True), key=lambda pair: pair[0])
        findings = _vote({name: _as_findings(reply, asked) for name, reply in by_name}, asked)
        self._tally.add(findings.record.votes)
        return findings

    def notes(self) -> list[str]:
        own = [note for judge in self.judges for note in judge.notes()]
        return [*dict.fromkeys(own), *self._tally.notes()]

    async def finish(self) -> None:
        _raise_first(
            await asyncio.gather(*(j.finish() for j in self.judges), return_exceptions=True)
        )

    async def aclose(self) -> None:
        await asyncio.gather(*(judge.aclose() for judge in self.judges))


class VoteTally:
    """How a panel's judges stand to each other. A vote runs from 0 (strict) to 1 (lenient)."""

    def __init__(self) -> None:
        self.questions = self.unanimous = 0
        self._met: Counter[tuple[str, str]] = Counter()
        self._agreed: Counter[tuple[str, str]] = Counter()
        self._gaps: defaultdict[str, float] = defaultdict(float)
        self._cast: Counter[str] = Counter()

    def add(self, row_votes: Mapping[str, Mapping[str, float]]) -> None:
        for question, votes in row_votes.items():
            if len(votes) < 2 or question in NEUTRAL:
                continue
            self.questions += 1
            self.unanimous += len(set(votes.values())) == 1
            for one, other in combinations(sorted(votes), 2):
                self._met[one, other] += 1
                self._agreed[one, other] += votes[one] == votes[other]
            for judge, vote in votes.items():
                self._gaps[judge] += vote - (sum(votes.values()) - vote) / (len(votes) - 1)
                self._cast[judge] += 1

    def agreement(self) -> dict[tuple[str, str], float]:
        return {pair: self._agreed[pair] / met for pair, met in self._met.items()}

    def leniency(self) -> dict[str, float]:
        """Each judge's mean vote, less the mean of the others' on the same questions."""
        return {judge: self._gaps[judge] / cast for judge, cast in self._cast.items()}

    def notes(self) -> list[str]:
        if not self.questions:
            return []
        pairs = [f"{one} and {other} {rate:.0%}" for (one, other), rate in self.agreement().items()]
        leniency = ", ".join(f"{judge} {gap:+.2f}" for judge, gap in self.leniency().items())
        return [
            f"Panel agreement: unanimous on {self.unanimous / self.questions:.0%} of "
            f"{self.questions:,} findings" + (f" ({'; '.join(pairs)})." if pairs[1:] else "."),
            f"Leniency, each judge against the others: {leniency}.",
        ]


def same_family_warning(judge_names: Sequence[str], system_name: str | None) -> str | None:
    """A warning if a judge may be grading its own kin."""
    for family, pattern in FAMILIES.items():
        named = re.compile(rf"(?<![a-z])(?:{pattern})", re.IGNORECASE).search
        if named(system_name or "") and (kin := [name for name in judge_names if named(name)]):
            return (
                f"The judge {' and '.join(kin)} is of the same model family ({family}) as the "
                "system under test, and models favour their own. Add a --judge of another family."
            )
    return None


def _vote(found: Mapping[str, Findings], inquiry: Inquiry) -> Findings:
    chosen: dict[str, Any] = {"ratings": {}}
    failures: dict[str, str] = {}
    votes = {}
    for need in (need for need in VOTED if need in inquiry.needs):
        needs = need | (
            inquiry.needs & Need.ANSWER_SOURCES if need is Need.ANSWER_SUPPORT else need
        )
        given = {name: getattr(f, need.field) for name, f in found.items() if not f.failure(needs)}
        votes[need.field] = {name: _level(finding) for name, finding in given.items()}
        if (middle := _middle(votes[need.field], len(found))) is None:
            failures |= {each.field: _undecided(found, needs) for each in needs}
        else:
            chosen |= {each.field: getattr(found[middle], each.field) for each in needs}
        if need is Need.CHUNK_RELEVANCE and len(given) == len(found):
            chosen[need.field] = _chunk_by_chunk(given.values())
    for rubric in inquiry.rubrics:
        rated = {
            name: f.ratings[rubric.name] for name, f in found.items() if rubric.name in f.ratings
        }
        votes[rubric.name] = {
            name: _rating_level(rating, bool(rubric.levels)) for name, rating in rated.items()
        }
        if (middle := _middle(votes[rubric.name], len(found))) is None:
            failures[Need.RATINGS.field] = _undecided(found, Need.RATINGS)
        else:
            chosen["ratings"][rubric.name] = rated[middle]
    records = [each.record for each in found.values()]
    record = JudgeRecord(
        replies=tuple(reply for each in records for reply in each.replies),
        usage=sum((each.usage for each in records), Usage()),
        votes=votes,
    )
    return Findings(**chosen, failures=failures, record=record)


def _level(finding: Any) -> float:
    match finding:
        case Decision():
            return float(finding.yes)
        case Support():
            return _share([claim.supported for claim in finding.claims])
        case float():
            return finding
        case () | (int(), *_):
            return float(len(finding))
    return _share([decision.yes for decision in finding])


def _share(flags: Sequence[bool]) -> float:
    return sum(flags) / len(flags) if flags else 1.0


def _rating_level(rating: Rating, graded: bool) -> float:
    return (rating.value - 1) / 4 if graded else float(rating.value)


def _middle(votes: Mapping[str, float], seats: int) -> str | None:
    """The judge with the median vote, or `None` if the missing votes could have moved it."""
    order = sorted(votes, key=votes.__getitem__)
    at_most = (seats - 1) // 2
    at_least = at_most - (seats - len(votes))
    if at_least < 0 or at_most >= len(order):
        return None
    return order[at_most] if math.isclose(votes[order[at_least]], votes[order[at_most]]) else None


def _chunk_by_chunk(rulings: Iterable[tuple[Decision, ...]]) -> tuple[Decision, ...]:
    """Judges cut a text into claims each in its own way, but all rule on the same chunks."""
    return tuple(
        sorted(decisions, key=lambda decision: decision.yes)[(len(decisions) - 1) // 2]
        for decisions in zip(*rulings, strict=True)
    )


def _undecided(found: Mapping[str, Findings], needs: Need) -> str:
    causes = [f"{name}: {cause}" for name, each in found.items() if (cause := each.failure(needs))]
    return f"a missing vote could turn the panel ({'; '.join(causes)})"


def _as_findings(reply: Findings | BaseException, inquiry: Inquiry) -> Findings:
    if isinstance(reply, Findings):
        return reply
    if isinstance(reply, RagaugeError | MemoryError) or not isinstance(reply, Exception):
        raise reply
    return Findings(failures={need.field: describe_exception(reply) for need in inquiry.needs})


def _raise_first(outcomes: Iterable[BaseException | None]) -> None:
    for outcome in outcomes:
        if outcome is not None:
            raise outcome
