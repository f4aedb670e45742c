import math

import numpy as np
import pytest
from scipy import stats

from ragauge.stats.beta import beta_cdf, beta_quantile
from ragauge.stats.intervals import Tally, estimate, percentile_interval


@pytest.mark.parametrize("a", [0.01, 0.5, 1, 7.3, 400, 2e5])
@pytest.mark.parametrize("b", [0.3, 1, 30, 1e6])
def test_beta_matches_scipy(a, b):
    for chance in (0.025, 0.975):
        expected = stats.beta.ppf(chance, a, b)
        assert beta_quantile(chance, a, b) == pytest.approx(expected, abs=1e-9)
    assert beta_cdf(0.4, a, b) == pytest.approx(stats.beta.cdf(0.4, a, b), abs=1e-8)


@pytest.mark.parametrize(
    ("yes", "rows"), [(0, 1), (1, 1), (0, 30), (17, 30), (30, 30), (995, 1000)]
)
def test_yes_no_scores_get_clopper_pearson(yes, rows):
    tally = Tally().add_all([1] * yes + [0] * (rows - yes))
    assert tally.mean == yes / rows
    assert tally.interval() == pytest.approx(stats.binomtest(yes, rows).proportion_ci(), abs=1e-10)


def test_copies_within_a_group_count_once():
    tally = Tally()
    for group in range(20):
        for _ in range(5):
            tally.add(float(group < 15), group)
    assert tally.count == 100
    assert tally.interval() == pytest.approx(stats.binomtest(15, 20).proportion_ci())


def test_values_and_arrays_agree():
    values = np.random.default_rng(1).uniform(1, 5, 40)
    groups = np.array([*range(20), *[20] * 10, *[21] * 10])
    tally = Tally(1, 5).add_all(values[:20]).add_all(values[20:], groups[20:])
    assert (tally.mean, *tally.interval()) == pytest.approx(estimate(values, groups, 1, 5))


def test_identical_scores_still_allow_for_a_bad_row():
    low, high = Tally().add_all([0.9] * 30).interval()
    assert low < 0.82 and 0.9 < high < 0.92


def test_an_open_scale_gives_a_finite_interval():
    low, high = Tally(0, math.inf).add_all([100, 120, 140, 160] * 10).interval()
    assert 110 < low < 130 < high < 145
    assert Tally(-math.inf, math.inf).add_all([3, 3]).interval() == (3, 3)


def test_percentile_interval():
    assert percentile_interval(np.arange(1.0, 101), 50) == (40, 61)
    assert percentile_interval(np.arange(1.0, 31), 95)[1] == math.inf
