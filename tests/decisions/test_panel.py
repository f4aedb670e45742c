import asyncio

import pytest

from ragauge.core.errors import ModelError
from ragauge.core.findings import Findings, Inquiry, Need, Rating, Rubric
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.panel import Panel, same_family_warning
from tests.judged import NO, YES, StatedJudge, support

SILENT = Findings(failures={"correctness": "timed out"})


def panel_of(*findings):
    judges = [StatedJudge(each) for each in findings]
    for name, judge in zip("abcde", judges, strict=False):
        judge.info = JudgeInfo(name, "1")
    return Panel(judges)


def ask(panel, needs=Need.CORRECTNESS, rubrics=()):
    return asyncio.run(panel.find(Sample(), Inquiry(needs, rubrics)))


@pytest.mark.parametrize(
    ("votes", "expected"),
    [("yyn", True), ("ynn", False), ("yn", False), ("yy?", True)]
    + [(votes, None) for votes in ("yn?", "y?", "y??", "??")],
)
def test_the_majority_decides_unless_a_missing_vote_could_turn_it(votes, expected):
    cast = {"y": Findings(correctness=YES), "n": Findings(correctness=NO), "?": SILENT}
    found = ask(panel_of(*(cast[vote] for vote in votes)))
    assert (None if found.failures else found.correctness.yes) is expected


def test_claims_come_with_the_same_judges_sources():
    found = [
        Findings(answer_support=support(claims), answer_sources=((number,),) * len(claims))
        for number, claims in enumerate(["sss", "u", "su"])
    ]
    chosen = ask(panel_of(*found), Need.ANSWER_SUPPORT | Need.ANSWER_SOURCES)
    assert (chosen.answer_support, chosen.answer_sources) == (support("su"), ((2,), (2,)))
    assert chosen.record.votes == {"answer_support": {"a": 1, "b": 0, "c": 0.5}}


def test_each_chunk_gets_its_own_vote():
    rulings = [(YES, NO, NO), (NO, YES, NO), (YES, YES, YES)]
    found = ask(panel_of(*(Findings(chunk_relevance=r) for r in rulings)), Need.CHUNK_RELEVANCE)
    assert found.chunk_relevance == (YES, YES, NO)


def test_a_rating_is_the_median():
    panel = panel_of(*(Findings(ratings={"tone": Rating(level, "")}) for level in (5, 1, 4)))
    assert ask(panel, Need.RATINGS, (Rubric("tone", "", ((1, ""),)),)).ratings["tone"].value == 4


def test_agreement_and_leniency():
    panel = panel_of(*(Findings(correctness=vote) for vote in (YES, NO, NO)))
    ask(panel)
    panel.judges[0].findings = Findings(correctness=NO)
    ask(panel)
    assert panel.notes() == [
        "Panel agreement: unanimous on 50% of 2 findings (a and b 50%; a and c 50%; b and c 100%).",
        "Leniency, each judge against the others: a +0.50, b -0.25, c -0.25.",
    ]


def test_a_judge_that_cannot_work_stops_the_run():
    async def refuse(sample, inquiry):
        raise ModelError("a bad key")

    panel = panel_of(SILENT, SILENT)
    panel.judges[1].find = refuse
    with pytest.raises(ModelError):
        ask(panel)


@pytest.mark.parametrize(
    ("judge", "system", "warned"),
    [
        ("openai:o3-mini", "azure:gpt-4o", True),
        ("ollama:gemma3", "gemini:gemini-2.5-pro", True),
        ("openrouter:meta-llama/llama-3.1-8b", "Llama-3.1-405b", True),
        ("ollama:qwen3", "ollama:llama3", False),
        ("openai:qwen3", "openai:gpt-4o", False),
        ("ollama:llama3", "llama_index_app:engine", False),
        ("local", None, False),
    ],
)
def test_same_family(judge, system, warned):
    assert bool(same_family_warning([judge], system)) is warned
