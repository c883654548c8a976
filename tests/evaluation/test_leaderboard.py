import numpy as np
import pytest
from scipy import stats

from logitpath.evaluation.leaderboard import rank


def fit(losses, nonzero, l2_norm=1.0):
    folds = {f"fold_log_loss/{i + 1}": loss for i, loss in enumerate(losses)}
    summary = {"cv_log_loss": np.mean(losses), "cv_log_loss_se": stats.sem(losses)}
    return folds | summary | {"nonzero": nonzero, "l2_norm": l2_norm}


def test_the_best_the_simplest_and_paired_intervals():
    best = np.array([0.30, 0.36, 0.28, 0.40, 0.33])
    near = best + np.array([0.01, 0.02, 0.00, 0.01, 0.03])
    fits = [fit(best + 0.2, 0), fit(near, 3, 0.5), fit(best, 9), fit(best + 0.001, 3)]
    table = rank(fits, [False] * 4)
    assert list(table["position"]) == [2, 3, 1, 0]
    assert table["mark"] == ["best", "", "simplest", ""]
    plain = stats.ttest_rel(near, best).confidence_interval()
    widened = (plain.high - plain.low) * np.sqrt(1 + 5 / 4)
    assert table["difference_high"][2] - table["difference_low"][2] == pytest.approx(widened)


def test_ties_go_to_the_simpler_and_then_the_earlier():
    losses = np.array([0.3, 0.4])
    fits = [fit(losses - 1e-12, 5), fit(losses, 4), fit(losses - 1e-12, 4, 1 - 1e-12)]
    table = rank(fits, [False] * 3)
    assert list(table["position"]) == [1, 2, 0] and table["mark"][0] == "best, simplest"


def test_a_suspected_leak_is_never_marked():
    fits = [fit([0.01, 0.02], 1), fit([0.3, 0.4], 9)]
    table = rank(fits, [True, False])
    assert list(table["position"]) == [1, 0] and table["mark"] == ["best, simplest", ""]
    assert rank(fits, [True, True])["mark"] == ["", ""]
