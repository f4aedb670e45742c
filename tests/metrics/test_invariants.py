"""What must hold for any row."""

from hypothesis import given, settings
from hypothesis import strategies as st

import ragauge
from ragauge import Sample
from ragauge.metrics.rank import rank_metric

seeded = settings(derandomize=True, deadline=None)
ids = st.lists(st.sampled_from("abcdefgh"), max_size=8)
SENTENCES = [
    "The ferry leaves at 9 am.",
    "😀 Tickets cost $12 [1].",
    "I don't know.",
    "Thanks for asking!",
    "- Dogs travel free\n",
    "No.",
    "",
]
prose = st.lists(st.sampled_from(SENTENCES), max_size=3).map(" ".join)


def ranked(name, retrieved, gold):
    return rank_metric(name).score(Sample(retrieved_ids=retrieved, relevant_ids=gold)).value


@seeded
@given(ids, ids.filter(bool), st.integers(1, 8))
def test_rank_metrics(retrieved, gold, k):
    names = [f"{name}@{k}" for name in ("precision", "recall", "hit_rate", "ndcg")] + ["mrr", "map"]
    for name in names:
        value = ranked(name, retrieved, gold)
        assert 0 <= value <= 1 + 1e-12
        assert ranked(name, ["noise", *retrieved], gold) <= value + 1e-12
        assert ranked(name, [*retrieved, "noise"], gold) == value
    assert ranked(f"recall@{k}", retrieved, gold) <= ranked(f"recall@{k + 1}", retrieved, gold)


@settings(seeded, max_examples=30)
@given(prose, st.lists(prose, max_size=2))
def test_grounding_metrics_agree_with_each_other(answer, contexts):
    row = Sample(question="Do dogs pay on the ferry?", answer=answer, contexts=contexts)
    scores = ragauge.score(row, metrics=["faithfulness", "grounded", "factual_consistency"])
    faithfulness, grounded, consistency = scores.values()
    assert faithfulness.status == grounded.status != "failed"
    if faithfulness.value is None:
        return
    assert grounded.value == (faithfulness.value == 1) == (grounded.probability >= 0.5)
    assert consistency.value is None or consistency.value >= faithfulness.value
    for claim in faithfulness.claims:
        assert answer[claim.start : claim.end].strip()
        assert all(contexts[e.context][e.start : e.end].strip() for e in claim.evidence)
        assert claim.evidence or claim.verdict == "unsupported"
