import numpy as np
import pandas as pd
import pytest
from scipy.special import chdtrc

import logitpath
from logitpath.inference.effects.curvature import _tail


def bending(seed, bend=0.0, settings=None):
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({"a": random.normal(size=1000), "b": random.lognormal(size=1000)})
    rows["c"] = random.poisson(1, 1000)
    score = 2 * rows.a + rows.b - rows.c + bend * rows.a**2 - 1
    rows["y"] = 1 * (random.logistic(size=1000) < score)
    result = logitpath.fit(rows, "y", {"prepare.folds": 2} | (settings or {}))
    return [finding for finding in result.findings if "bends" in finding]


def test_the_column_that_bends_is_named_with_the_setting_to_try():
    (note,) = bending(0, bend=0.8)
    assert 'fits "a" badly' in note and "scale.shape=smooth" in note


@pytest.mark.parametrize("C", [1.0, 0.001])
def test_straight_lines_raise_no_alarm_however_much_they_are_shrunk(C):
    assert not any(bending(seed, settings={"train.C": C}) for seed in range(4))


@pytest.mark.parametrize("df", [1, 2, 3, 4])
def test_the_tail_is_that_of_chi_square(df):
    assert _tail(11.0, df) == pytest.approx(chdtrc(df, 11.0))
