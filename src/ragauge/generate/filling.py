"""Writing and verifying in rounds, until each scenario has its share or cannot have it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ragauge.generate.corpus import Corpus
from ragauge.generate.drafts import Author, Draft, Rejection
from ragauge.generate.scenarios import SINGLE_HOP, Scenario, apportion
from ragauge.generate.verifier import Verifier

MOST_ROUNDS = 12
TRIES_A_QUESTION = 10
"""A scenario is given up after this many drafts for each question asked of it."""


@dataclass
class Harvest:
    """How one scenario fared. `asked` is its share of the count, by the mix."""

    asked: int = 0
    verified: list[Draft] = field(default_factory=list)
    rejected: Counter[str] = field(default_factory=Counter)
    given_up: str = ""

    @property
    def tried(self) -> int:
        return len(self.verified) + self.rejected.total()


class Filling:
    """With a `flexible` mix, single-hop questions make up for what other scenarios lack."""

    def __init__(self, count: int, mix: Mapping[Scenario, float], *, flexible: bool) -> None:
        self._count = count
        self._flexible = flexible
        quotas = apportion(count, mix)
        self.harvests = {scenario: Harvest(asked) for scenario, asked in quotas.items()}

    async def run(
        self,
        author: Author,
        verifier: Verifier,
        must_stop: Callable[[], str],
        advance: Callable[[int], None],
    ) -> None:
        """`must_stop` gives the reason, if there is one, to ask the model for nothing more."""
        shown = 0
        for _ in range(MOST_ROUNDS):
            if not (wanted := self._wanted()) or must_stop():
                break
            written = await author.draft(wanted)
            outcomes = [item for item in written if isinstance(item, Rejection)]
            drafts = [item for item in written if isinstance(item, Draft)]
            self._record([*outcomes, *await verifier.verify(drafts)])
            for scenario in wanted:
                harvest = self.harvests[scenario]
                if all(item.scenario != scenario for item in written):
                    harvest.given_up = author.why_spent(scenario)
                elif harvest.tried >= TRIES_A_QUESTION * (len(harvest.verified) + wanted[scenario]):
                    harvest.given_up = "too few of its drafts pass verification"
            done = sum(self._deliverable().values())
            advance(done - shown)
            shown = done
        for harvest in self.harvests.values():
            harvest.given_up = harvest.given_up or must_stop() or "too few drafts pass verification"

    def kept(self, corpus: Corpus) -> list[Draft]:
        """Each scenario's share, taken where possible from the documents least asked about."""
        uses: Counter[str] = Counter()
        kept = []
        counts = self._deliverable()
        # The scenarios with the least to choose from choose first.
        for scenario in sorted(counts, key=lambda s: len(self.harvests[s].verified) - counts[s]):
            by_source: defaultdict[str, list[Draft]] = defaultdict(list)
            for draft in self.harvests[scenario].verified:
                by_source[corpus.document(draft.section).source].append(draft)
            for _ in range(counts[scenario]):
                source = min(by_source, key=uses.__getitem__)
                uses[source] += 1
                kept.append(by_source[source].pop(0))
                if not by_source[source]:
                    del by_source[source]
        # In the documents' order, so that a reviewer reads one topic at a time.
        return sorted(kept, key=lambda draft: draft.section)

    def _record(self, outcomes: list[Draft | Rejection]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Draft):
                self.harvests[outcome.scenario].verified.append(outcome)
            else:
                self.harvests[outcome.scenario].rejected[outcome.reason] += 1

    def _deliverable(self) -> dict[Scenario, int]:
        counts = {s: min(h.asked, len(h.verified)) for s, h in self.harvests.items()}
        while self._flexible and sum(counts.values()) < self._count:
            spare = [s for s, h in self.harvests.items() if len(h.verified) > counts[s]]
            if not spare:
                break
            counts[min(spare, key=lambda s: counts[s] / max(self.harvests[s].asked, 1))] += 1
        return counts

    def _wanted(self) -> dict[Scenario, int]:
        live = {s: harvest for s, harvest in self.harvests.items() if not harvest.given_up}
        short = {s: h.asked - len(h.verified) for s, h in live.items() if len(h.verified) < h.asked}
        if not self._flexible:
            return short
        missing = self._count - sum(self._deliverable().values())
        if missing <= 0:  # another round is worth it only for a scenario that is far short
            return {s: count for s, count in short.items() if count > live[s].asked / 2}
        takers = [s for s in SINGLE_HOP if s in live] or list(live)
        if takers and (rest := missing - sum(short.values())) > 0:
            for scenario, more in apportion(rest, dict.fromkeys(takers, 1)).items():
                short[scenario] = short.get(scenario, 0) + more
        return {scenario: count for scenario, count in short.items() if count}
