"""Do the answer's citations point at chunks that support what they follow?"""

from bisect import bisect_right
from collections import defaultdict

from ragauge.core.findings import Findings, Need
from ragauge.core.sample import Sample
from ragauge.core.score import Score
from ragauge.metrics.base import metric
from ragauge.metrics.counting import over_claims, share
from ragauge.metrics.grounding import CLAIMS, GUARDS, READS
from ragauge.text.citations import find_citations
from ragauge.text.sentences import split_sentences

NEEDS = CLAIMS | Need.ANSWER_SOURCES


@metric(reads=READS, needs=NEEDS, guards=GUARDS)
@over_claims
def citation_precision(sample: Sample, found: Findings) -> Score:
    """Share of the citations that support a claim of their sentence."""
    sound = [bool(backed) for backed in _claims_backed_by_each_citation(sample, found)]
    if not sound:
        return Score.skipped("the answer cites nothing")
    return share(sound, "citations", "not borne out by the chunk cited")


@metric(reads=READS, needs=NEEDS, guards=GUARDS)
@over_claims
def citation_recall(sample: Sample, found: Findings) -> Score:
    """Share of the claims that have a citation which supports them."""
    backed = set().union(*_claims_backed_by_each_citation(sample, found))
    cited = [number in backed for number in range(len(found.answer_support.claims))]
    return share(cited, "claims", "without a citation that supports it")


def _claims_backed_by_each_citation(sample: Sample, found: Findings) -> list[set[int]]:
    answer, claims = sample.answer or "", found.answer_support.claims
    starts = [sentence.start for sentence in split_sentences(answer)]
    by_sentence = defaultdict(list)
    for number, claim in enumerate(claims):
        by_sentence[bisect_right(starts, claim.start)].append(number)
    asserting = sorted(by_sentence)

    backed = []
    for citation in find_citations(answer, sample.contexts or ()):
        # A mark that stands after its sentence belongs to the last one that asserted something.
        nearest = bisect_right(asserting, bisect_right(starts, citation.start)) - 1
        supported = [n for n in by_sentence[asserting[max(nearest, 0)]] if claims[n].supported]
        backed += [
            {number for number in supported if set(cited) & set(found.answer_sources[number])}
            for cited in citation.each
        ]
    return backed
