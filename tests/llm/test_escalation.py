import pytest

from ragauge.core.errors import InputError
from ragauge.core.findings import Claim, Decision, Findings, Need, Rubric, Support
from ragauge.core.results import JudgeInfo
from ragauge.core.sample import Sample
from ragauge.judges.base import Judge
from ragauge.judges.escalation import EscalatingJudge, doubt
from tests.llm.asking import find, judge_of
from tests.llm.literal import literal
from tests.llm.stand_in import StandIn, error


class Hunch(Judge):
    """Calls every answer supported, as surely as the row's metadata says."""

    info = JudgeInfo("local", "1")

    def check(self, inquiry):
        if Need.RATINGS in inquiry.needs:
            raise InputError("rubrics need an LLM")

    async def find(self, sample, inquiry):
        sure = sample.metadata["sure"]
        return Findings(answer_support=Support((Claim("x", 0, 1, "supported", sure),), sure))


def row(sure):
    return Sample(contexts=["Cats purr."], answer="Cats fly.", metadata={"sure": sure})


def test_only_doubtful_rows_go_to_the_llm():
    with StandIn(literal) as server:
        judge = EscalatingJudge(Hunch(), judge_of(server))
        found = [find(judge, row(sure), Need.ANSWER_SUPPORT) for sure in (0.99, 0.6, 0.9, 0.85)]
    assert [each.record.escalated for each in found] == [False, True, False, False]
    assert [each.answer_support.claims[0].supported for each in found] == [True, False, True, True]
    assert judge.usage.requests == len(server.calls) == 1


def test_a_doubtful_verdict_does_not_stand_in_for_a_failed_one():
    with StandIn(lambda call: error(400, "No")) as server:
        found = find(EscalatingJudge(Hunch(), judge_of(server)), row(0.6), Need.ANSWER_SUPPORT)
    assert found.failure(Need.ANSWER_SUPPORT)


def test_rubrics_go_to_the_llm_even_on_a_sure_row():
    with StandIn(literal) as server:
        judge = EscalatingJudge(Hunch(), judge_of(server))
        found = find(judge, row(0.99), Need.ANSWER_SUPPORT | Need.RATINGS, (Rubric("tone", "?"),))
    assert (found.ratings["tone"].value, found.answer_support.probability) == (1, 0.99)
    assert (found.record.escalated, len(server.calls)) == (False, 1)


def test_doubt_is_the_chance_of_error():
    assert doubt(Decision(False, 0.3)) == 0.3
    assert doubt((Decision(True, 0.5), Decision(True, 0.9))) == pytest.approx(0.3)
    assert doubt(Decision(True)) == doubt(()) == doubt((0, 2)) == doubt(0.5) == 0
