import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from logitpath.evaluation.sample import Sample
from logitpath.evaluation.threshold import (
    choose_threshold,
    cross_fitted_thresholds,
    predicted_classes,
    usual_threshold,
)
from logitpath.params.values import Costs


def sample(seed, n=40):
    random = np.random.default_rng(seed)
    z = random.integers(-5, 6, (n, 1)) / 2
    return Sample(np.arange(n) % 2, z, random.integers(1, 4, n) * 1.0)


@given(st.integers(0, 10**6), st.sampled_from(["youden", "f1"]))
def test_no_other_threshold_does_better(seed, rule):
    rows = sample(seed)

    def merit(threshold):
        cell = 2 * rows.label + predicted_classes(rows.scores, threshold)
        tn, fp, fn, tp = np.bincount(cell, rows.weight, 4)
        return 2 * tp / (2 * tp + fp + fn) if rule == "f1" else tp / (tp + fn) - fp / (fp + tn)

    best = max(map(merit, expit(rows.scores[:, 0] - 0.1)))
    assert merit(choose_threshold(rule, rows)) == pytest.approx(best)


def test_a_costly_miss_lowers_the_threshold():
    assert choose_threshold(Costs(miss=4, false_alarm=1), sample(0)) == 0.2


def test_each_fold_gets_the_threshold_of_the_others():
    rows, fold = sample(3, 90), np.arange(90) % 3
    expected = np.array([choose_threshold("youden", rows.rows(fold != own)) for own in range(3)])
    assert len(set(expected)) > 1
    assert cross_fitted_thresholds("youden", rows, fold) == pytest.approx(expected[fold])


def test_one_class_gives_nothing_to_choose():
    assert choose_threshold("f1", sample(0, n=1)) == 0.5


@pytest.mark.parametrize(
    ("share", "threshold"),
    [(0.37, 0.5), (0.2, 0.5), (0.119, 0.11), (0.05, 0.049), (0.00178, 0.0017), (0.9954, 0.9953)],
)
def test_a_rare_class_moves_the_usual_threshold_to_just_under_the_share(share, threshold):
    assert usual_threshold(share) == threshold
