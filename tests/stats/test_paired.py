import numpy as np
import pytest
from scipy import stats

from ragauge.stats.paired import Paired, holm


def changes(rises, falls, ties):
    return np.array([1.0] * rises + [-1.0] * falls + [0.0] * ties)


@pytest.mark.parametrize(("rises", "falls"), [(0, 6), (15, 45), (3, 3), (9, 0)])
def test_yes_no_scores_get_mcnemars_exact_test(rises, falls):
    paired = Paired.of(changes(rises, falls, 50))
    assert paired.p_fall == pytest.approx(stats.binom.sf(falls - 1, rises + falls, 0.5))
    assert paired.p_rise == pytest.approx(stats.binom.sf(rises - 1, rises + falls, 0.5))
    assert (paired.rises, paired.falls) == (rises, falls)


def test_a_group_falls_once():
    paired = Paired.of(changes(0, 10, 10), np.repeat(np.arange(4), 5))
    assert (paired.units, paired.p_fall) == (4, pytest.approx(0.25))


def test_equal_runs_do_not_rule_out_a_difference():
    paired = Paired.of(changes(0, 0, 100))
    assert paired.interval() == pytest.approx((-0.029, 0.029), abs=1e-3)
    assert paired.detectable() == pytest.approx(0.0785, abs=1e-4)
    assert paired.rows_to_settle() is None


def test_a_small_fall_on_every_row_is_shown():
    low, high = Paired.of(np.full(40, -0.02)).interval()
    assert low < -0.02 < high < 0


def test_rounding_is_not_a_change():
    assert Paired.of(np.full(40, 0.3 - (0.1 + 0.2))).p_fall == 1


def test_rows_to_settle():
    # (1.96 + 0.84)² × 0.2 / 0.04²
    assert Paired.of(changes(12, 8, 80)).rows_to_settle() == 982


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])
