import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn import metrics

from benchmarks.coverage import measure
from benchmarks.studies import Cell
from logitpath.evaluation.estimates import Estimates
from logitpath.evaluation.intervals import auc_interval, bootstrap
from logitpath.evaluation.intervals.bootstrap import Bootstrap
from logitpath.evaluation.intervals.formulas import Interval, Z
from logitpath.evaluation.sample import Sample
from logitpath.evaluation.threshold import predicted_classes

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def rows(n, seed=0, shift=0):
    random = np.random.default_rng(seed)
    z = 1.5 * random.normal(size=(n, 1)) + shift
    return (random.random(n) < expit(z[:, 0])).astype(int), z


def overall(label, z, weight=None, group=None, counts=True):
    weight = np.ones(len(label)) if weight is None else weight * 1.0
    predicted = predicted_classes(z, 0.5 if z.shape[1] == 1 else None)
    scores = Estimates(Sample(label, z, weight, group, counts), predicted).overall()
    return {name: Interval(*estimate[:3]) for name, estimate in scores.items()}


def widths(scores):
    return {name: interval.high - interval.low for name, interval in scores.items()}


def by_scikit_learn(label, z, weight):
    p, given = expit(z[:, 0]), {"sample_weight": weight}
    fpr, tpr, _ = metrics.roc_curve(label, p, **given)
    return {
        "roc_auc": metrics.roc_auc_score(label, p, **given),
        "average_precision": metrics.average_precision_score(label, p, **given),
        "ks": np.abs(tpr - fpr).max(),
        "precision": metrics.precision_score(label, p >= 0.5, **given),
        "recall": metrics.recall_score(label, p >= 0.5, **given),
        "specificity": metrics.recall_score(label, p >= 0.5, pos_label=0, **given),
        "f1": metrics.f1_score(label, p >= 0.5, **given),
        "log_loss": metrics.log_loss(label, p, **given),
        "brier": metrics.brier_score_loss(label, p, **given),
        "accuracy": metrics.accuracy_score(label, p >= 0.5, **given),
    }


def test_intervals_equal_a_loop_over_scikit_learn_on_the_same_draws(monkeypatch):
    monkeypatch.setattr(Bootstrap.__init__, "__defaults__", (40, 0))
    label, z = rows(150)
    weight, group = np.linspace(0.5, 2, 150), np.arange(150) // 3
    times = Bootstrap(Sample(label, z, weight, group, False)).times
    assert (times.sum(axis=1) == 50).all()
    draws = [by_scikit_learn(label, z, weight * drawn[group]) for drawn in times]
    values = by_scikit_learn(label, z, weight)
    for name, interval in overall(label, z, weight, group, False).items():
        if name in ("roc_auc", "log_loss", "brier", "ks"):
            assert interval.value == pytest.approx(values[name])
            continue
        ends = np.percentile([draw[name] for draw in draws], [2.5, 97.5])
        assert interval == pytest.approx((values[name], *ends)), name


def test_many_rows_keep_exact_values_and_the_textbook_widths():
    label, z = rows(30_000, shift=-2)
    scores = overall(label, z, counts=False)
    assert {n: i.value for n, i in scores.items()} == pytest.approx(by_scikit_learn(label, z, None))
    delong, recall = auc_interval(label, z[:, 0]), scores["recall"].value
    losses = np.logaddexp(0, z[:, 0] * (1 - 2 * label))
    expected = {
        "roc_auc": delong.high - delong.low,
        "log_loss": 2 * Z * losses.std() / np.sqrt(len(label)),
        "recall": 2 * Z * np.sqrt(recall * (1 - recall) / label.sum()),
    }
    assert {name: widths(scores)[name] for name in expected} == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("shift", [0, -5])
def test_merging_levels_barely_moves_an_interval(monkeypatch, shift):
    label, z = rows(2500, shift=shift)
    merged = overall(label, z, counts=False)
    monkeypatch.setattr(bootstrap, "MAX_LEVELS", 2500)
    for name, exact in overall(label, z, counts=False).items():
        allowed = np.nan_to_num(0.05 * (exact.high - exact.low))
        assert merged[name] == pytest.approx(exact, abs=allowed, nan_ok=True), name


@pytest.mark.parametrize("n", [5, 80, 700])
def test_a_weight_of_three_is_three_rows(n):
    (label, z), weight = rows(n), 1 + np.arange(n) % 3
    repeated = overall(label.repeat(weight), z.repeat(weight, axis=0))
    for name, interval in overall(label, z, weight).items():
        assert interval == pytest.approx(repeated[name], nan_ok=True), name


def test_on_many_rows_of_any_shape_the_auc_interval_is_delongs():
    label = np.arange(40_000) % 10 == 0
    z = (
        np.random.default_rng(0).normal(size=(40_000, 1)) * (1 + 3 * label[:, None])
        + 2 * label[:, None]
    )
    delong = auc_interval(label, z[:, 0])
    found = overall(label.astype(int), z)["roc_auc"]
    assert found == pytest.approx(delong, abs=0.02 * (delong.high - delong.low))


def test_each_interval_names_its_method_and_delongs_can_be_asked_for():
    label, z = rows(200)
    plain = Sample(label, z, np.ones(200))

    def methods(sample, predicted):
        found = Estimates(sample, predicted).overall()
        return [found[name].method for name in ("roc_auc", "recall", "f1", "log_loss")]

    predicted = predicted_classes(z, 0.5)
    assert methods(plain, predicted) == ["newcombe_delong", "wilson", "bootstrap", "skewed_mean"]
    grouped = Sample(label, z, np.ones(200), np.arange(200) // 2)
    assert methods(grouped, predicted)[:2] == ["newcombe_bootstrap", "bootstrap"]
    perfect = Sample(label, 2.0 * label[:, None] - 1, np.ones(200))
    assert methods(perfect, label)[:3] == ["newcombe", "wilson", "wilson"]
    asked = Estimates(plain, predicted, by_delong=True).overall()["roc_auc"]
    assert asked == (*auc_interval(label, z[:, 0]), "delong")


@pytest.mark.parametrize("cell", [Cell(100, 0.5, 0.4, 3), Cell(100, 0.99, 0.4, 3)])
def test_intervals_cover_on_noise_and_near_perfection(cell):
    """benchmarks/coverage.py has many more cells and studies."""
    for key, (coverage, _) in measure(cell, 150).items():
        assert coverage > 0.92, key


def test_counts_too_large_to_copy_give_the_same_widths(monkeypatch):
    label, z = rows(400)
    weight = np.where(label == 1, 1, 200)
    copied = widths(overall(label, z, weight))
    monkeypatch.setattr(bootstrap, "MAX_COPIES", 400)
    assert widths(overall(label, z, weight)) == pytest.approx(copied, rel=0.2)


def test_only_the_ratios_of_sampling_weights_matter():
    (label, z), weight = rows(100), np.linspace(0.5, 2, 100)
    small, large = (overall(label, z, weight * unit, counts=False) for unit in (1e-3, 1e3))
    assert widths(small) == pytest.approx(widths(large))


def test_repeating_rows_within_their_groups_adds_no_certainty():
    label, z = rows(100)
    once = overall(label, z, group=np.arange(100))
    often = overall(label.repeat(5), z.repeat(5, axis=0), group=np.arange(100).repeat(5))
    assert widths(often) == pytest.approx(widths(once))


@pytest.mark.parametrize("n", [4, 60])
def test_flawless_predictions_claim_no_certainty(n):
    label = np.arange(n) % 2
    scores = overall(label, (4.0 * label - 2 + np.linspace(0, 1, n))[:, None])
    for name in scores.keys() - {"log_loss", "brier"}:
        assert scores[name].value == pytest.approx(1)
        assert scores[name].low < (0.6 if n == 4 else 0.97), name


def test_no_predicted_positive_leaves_precision_undefined():
    scores = overall(np.arange(20) % 2, np.full((20, 1), -1.0))
    assert np.isnan(scores["precision"]).all()
    assert scores["recall"].value == scores["f1"].value == 0 < scores["recall"].high


def test_macro_scores_equal_scikit_learn_though_a_class_is_never_predicted():
    random = np.random.default_rng(0)
    label = random.integers(4, size=200)
    z = random.normal(size=(200, 4)) + np.eye(4)[label] - [0, 0, 0, 9]
    scores, predicted = overall(label, z), z.argmax(axis=1)
    *expected, _ = metrics.precision_recall_fscore_support(
        label, predicted, average="macro", zero_division=0
    )
    assert [scores[name].value for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    auc = metrics.roc_auc_score(label, softmax(z, axis=1), multi_class="ovr")
    assert scores["roc_auc"].value == pytest.approx(auc)
    assert all(i.low < i.value < i.high for i in scores.values())


def test_a_class_of_one_row_leaves_the_mean_over_classes_unsure():
    label = np.r_[np.arange(600) % 2, 2]
    z = np.random.default_rng(0).normal(size=(601, 3)) + 3 * np.eye(3)[label]
    recall = overall(label, z)["recall"]
    assert recall.value > 0.95 and recall.low < 0.8


@given(st.integers(0, 10**6), st.integers(1, 25), st.sampled_from([1, 3]), st.integers(0, 2))
def test_any_rows_give_an_interval_round_the_value_or_none(seed, n, k, kind):
    random = np.random.default_rng(seed)
    label, z = random.integers(max(2, k), size=n), random.integers(-1, 2, (n, k)) * 400.0
    group = random.integers(12, size=n) if kind == 1 else None
    for name, (value, low, high) in overall(label, z, None, group, kind < 2).items():
        assert low <= value <= high or np.isnan([low, high]).all(), name
        assert name in ("log_loss", "brier") or np.isnan(value) or 0 <= low < high <= 1, name


@pytest.mark.parametrize("apart", [0, 0.25, 1, 2.5])
def test_the_interval_of_ks_covers(apart):
    random, label = np.random.default_rng(0), 1 * (np.arange(100) < 35)
    truth, covered = math.erf(apart / 8**0.5), []
    for _ in range(200):
        z = (random.normal(size=100) + apart * label)[:, None]
        sample = Sample(label, z, np.ones(100), None, True)
        ks = Estimates(sample, label, drawn=()).of_class(1)["ks"]
        covered.append(ks.low <= truth <= ks.high)
    assert np.mean(covered) >= 0.92


def test_one_slight_mistake_does_not_make_average_precision_certain():
    label, scores = np.repeat([0, 1], 40), np.arange(80.0)
    scores[[39, 40]] = 40, 39
    found = Estimates(Sample(label, scores[:, None] - 39.5, np.ones(80)), 1 * (scores > 39.5))
    precision = found.overall()["average_precision"]
    assert precision.value > 0.999 and precision.low < 0.95
