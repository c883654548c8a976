import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from logitpath.errors import UserError
from logitpath.evaluation.intervals import auc_interval, compare_aucs
from logitpath.evaluation.intervals.formulas import Z, wilson


def placements(y, score):
    wins = np.sign(score[y][:, None] - score[~y]) / 2 + 0.5
    return wins.mean(axis=1), wins.mean(axis=0)


def error(of_positives, of_negatives):
    return np.sqrt(sum(side.var(ddof=1) / len(side) for side in (of_positives, of_negatives)))


@given(st.integers(0, 10**6))
def test_delong_equals_its_definition_on_the_repeated_rows(seed):
    random = np.random.default_rng(seed)
    y, weight = np.arange(40) % 3 == 0, random.integers(1, 4, 40)
    first, second = random.integers(6, size=(2, 40)) + y
    a, b = (placements(y.repeat(weight), score.repeat(weight)) for score in (first, second))
    expected = a[0].mean() + Z * error(*a) * np.array([0, -1, 1])
    assert auc_interval(y, first, weight) == pytest.approx(expected.clip(0, 1))
    z = (a[0].mean() - b[0].mean()) / error(a[0] - b[0], a[1] - b[1])
    assert compare_aucs(y, first, second, weight).z == pytest.approx(z)


def test_a_perfect_auc_is_less_sure_on_fewer_rows():
    lows = [auc_interval(np.arange(n) >= n / 2, np.arange(n)).low for n in (2, 4, 40, 400)]
    assert lows == sorted(lows) and lows[1] < 0.5 and 0.97 < lows[3] < 1


def test_one_class_has_no_interval():
    assert np.isnan(auc_interval([1, 1, 1], [0.1, 0.2, 0.3])).all()


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_wilson_equals_statsmodels(hits):
    assert wilson(hits / 20, 20) == pytest.approx(proportion_confint(hits, 20, method="wilson"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["Good", "Poor"], [1, 2]), "True and False"),
        (([1, 2], [1, 2]), "True and False"),
        (([0, 1], [1, np.nan]), "missing"),
        (([0, 1], [1, 2, 3]), "each row"),
        (([0, 1], [1, 2], [0.5, 1]), "whole numbers"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(UserError, match=message):
        auc_interval(*arguments)
