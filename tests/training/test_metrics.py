import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from scipy.stats import ks_2samp
from sklearn import metrics

from logitpath.training.metrics import Ranking, summary

tied_rows = st.lists(
    st.tuples(st.integers(0, 1), st.integers(-6, 6), st.integers(1, 4)), min_size=2, max_size=60
).filter(lambda rows: len({label for label, _, _ in rows}) == 2)


@given(tied_rows, st.sampled_from([1.0, 0.37]))
def test_two_classes_equal_scikit_learn(rows, unit):
    label, z, weight = np.array(rows).T
    z, weight = z / 2, weight * unit
    expected = {
        "roc_auc": metrics.roc_auc_score,
        "average_precision": metrics.average_precision_score,
        "log_loss": metrics.log_loss,
        "brier": metrics.brier_score_loss,
    }
    assert summary(label, z[:, None], weight) == pytest.approx(
        {name: f(label, expit(z), sample_weight=weight) for name, f in expected.items()}
    )


@given(tied_rows)
def test_ks_is_that_of_the_repeated_rows(rows):
    label, z, weight = np.array(rows).T
    tally = Ranking.of(label == 1, z * 1.0).tally(weight)
    label, z = label.repeat(weight), z.repeat(weight)
    assert tally.ks() == pytest.approx(ks_2samp(z[label == 1], z[label == 0]).statistic)


def test_many_classes_equal_scikit_learn():
    random = np.random.default_rng(0)
    label, weight = random.integers(4, size=300), random.random(300)
    z = random.normal(size=(300, 4)) + np.eye(4)[label]
    p, given = softmax(z, axis=1), {"sample_weight": weight}
    assert summary(label, z, weight) == pytest.approx(
        {
            "roc_auc": metrics.roc_auc_score(label, p, multi_class="ovr", **given),
            "average_precision": metrics.average_precision_score(np.eye(4)[label], p, **given),
            "log_loss": metrics.log_loss(label, p, **given),
            "brier": metrics.brier_score_loss(label, p, **given),
        }
    )


def test_an_absent_class_is_left_out_of_the_mean():
    z = np.array([[2.0, 0, 0], [0, 2, 0], [1, 0, 0], [0, 1, 0]])
    assert summary(np.array([0, 1, 0, 1]), z, np.ones(4))["roc_auc"] == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("n", [0, 1, 5])
def test_one_class_has_no_auc(n, k):
    scores = summary(np.ones(n, int), np.zeros((n, k)), np.ones(n))
    assert np.isnan([scores["roc_auc"], scores["average_precision"]]).all()
    assert scores["log_loss"] == pytest.approx(np.log(max(k, 2)) if n else np.nan, nan_ok=True)


@pytest.mark.filterwarnings("error")
def test_scores_too_extreme_for_probabilities_keep_their_order_and_loss():
    scores = summary(np.array([0, 1, 0]), np.array([[900.0], [1000], [-2000]]), np.ones(3))
    assert (scores["roc_auc"], scores["log_loss"]) == (1, 300)


def test_rounding_does_not_break_a_tie():
    z = np.array([[0.3], [0.1 + 0.2]])
    assert summary(np.array([0, 1]), z, np.ones(2))["roc_auc"] == 0.5
