from pathlib import Path

import pytest

import ragauge
from ragauge.core.metric_names import METRIC_NAMES, RAGAS_NAMES
from ragauge.metrics.catalogue import BUILT_IN, NEED_PARAMETERS, resolve_metrics
from tests.judged import outcome, scored


def names(*wanted):
    return [metric.name for metric in resolve_metrics(wanted)]


def test_the_reader_and_the_catalogue_know_the_same_names():
    assert {*BUILT_IN, *NEED_PARAMETERS} == METRIC_NAMES
    assert set(RAGAS_NAMES.values()) <= set(BUILT_IN)


def test_short_forms_and_aliases():
    assert names("triad", "answer_relevancy", "nDCG@10,mrr") == [
        *("context_relevance", "grounded", "answer_relevance", "ndcg@10", "mrr")
    ]


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ragauge.InputError, match='Did you mean "faithfulness"'):
        names("faithfullness")


def test_the_config_defines_metrics():
    Path("checks_of_ours.py").write_text("def short(sample): return len(sample.answer) < 5")
    Path("ragauge.toml").write_text("""
        [metric.keyword_density]
        keywords = ["a"]
        [metric.no_links]
        forbidden = "https?://"
        [metric.brief]
        use = "checks_of_ours:short"
        [metric.tone]
        criteria = "Is it polite?"
        levels = {1 = "rude", 5 = "kind"}
    """)
    assert [outcome(name) for name in ("keyword_density", "no_links", "brief")] == [1, 1, 1]
    assert resolve_metrics(["tone"])[0].rubric.levels == ((1, "rude"), (5, "kind"))


def test_a_misspelt_key_in_the_config_is_named():
    Path("ragauge.toml").write_text('[metric.x]\nkeywords = ["a"]\ntreshold = 0.1')
    with pytest.raises(ragauge.InputError, match=r"\[metric.x\].*treshold"):
        names("x")


def test_functions_coroutines_and_subclasses_are_metrics():
    @ragauge.metric(range=(0, 10))
    async def chunks(sample):
        return len(sample.contexts)

    class Shouts(ragauge.Metric):
        def score(self, sample):
            return sample.answer.isupper()

    assert [outcome(each) for each in (chunks, Shouts, lambda sample: None)] == [3, 1, "skipped"]


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda sample: 1 / 0, "ZeroDivisionError"),
        (lambda sample: float("nan"), "finite"),
        (lambda sample: "yes", "returned str"),
        (lambda sample: 7, "declare its range"),
    ],
)
def test_a_faulty_metric_fails_its_score(function, reason):
    score = scored(function)
    assert score.status == "failed"
    assert reason in score.reason
