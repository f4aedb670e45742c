import numpy as np
import pytest
from sklearn import metrics

from ragauge.stats.agreement import Confusion, auroc, choose_threshold


@pytest.mark.parametrize("seed", range(3))
def test_figures_match_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    people = rng.random(200) < 0.7
    scores = np.round(people * 0.3 + rng.random(200) * 0.7, 1)
    judge = scores >= 0.5
    table = Confusion.of(judge, people)
    assert table.kappa == pytest.approx(metrics.cohen_kappa_score(judge, people))
    assert table.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(people, judge))
    assert auroc(scores, people) == pytest.approx(metrics.roc_auc_score(people, scores))


def test_one_kind_of_label_gives_no_figures():
    yes = np.ones(9, bool)
    table = Confusion.of(yes, yes)
    assert table.kappa is table.balanced_accuracy is auroc(np.ones(9), yes) is None


def test_the_threshold_lies_in_the_gap():
    scores = np.array([0.1, 0.2, 0.3, 0.3, 0.3, 0.3, 0.9, 0.9, 0.9, 0.9, 1, 1])
    assert choose_threshold(scores, scores > 0.5) == (0.6, 1)


def test_cross_validation_does_not_flatter_noise():
    rng = np.random.default_rng(0)
    found = [choose_threshold(rng.random(40), rng.random(40) < 0.5) for _ in range(200)]
    assert np.mean([each.balanced_accuracy for each in found]) == pytest.approx(0.5, abs=0.025)
