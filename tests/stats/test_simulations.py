"""Small versions of `benchmarks/simulations.py`."""

import pytest

from benchmarks import simulations as sim


@pytest.mark.parametrize("scores", sim.SCORES)
@pytest.mark.parametrize(("rows", "rate"), [(30, 0.8), (100, 0.98), (300, 0.995)])
def test_intervals_cover(scores, rows, rate):
    assert sim.interval_coverage(sim.SCORES[scores], rows, rate, trials=400) >= 0.93


@pytest.mark.parametrize("scores", sim.SCORES)
def test_intervals_of_differences_cover(scores):
    assert sim.difference_coverage(sim.SCORES[scores], 100, 0.98, 0.02, trials=400) >= 0.93


@pytest.mark.parametrize("kind", [{}, {"group_size": 3}, {"graded": True}])
def test_one_system_seldom_fails_against_itself(kind):
    assert sim.gate_failures(100, 4, trials=300, **kind)["fail"] <= 0.05


def test_a_drop_of_a_tenth_is_caught():
    assert sim.gate_failures(300, 12, trials=200, drop=0.1)["fail"] >= 0.8


@pytest.mark.parametrize("rate", [0.7, 0.95])
def test_the_corrected_mean_covers(rate):
    coverage, width = sim.correction_coverage(rate, labels=100, errors=0.05, trials=600)
    assert coverage >= 0.93 and width <= (0.8 if rate == 0.7 else 1)
