from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from logitpath.errors import UserError
from logitpath.solver.fit import fit
from logitpath.solver.loss import scores
from logitpath.training.tuning import L1_RATIOS, Curve, Fold, choose
from tests.solver.problems import correlated, problem


def prepared(X, y, weight=None, standardise=True, count=4):
    weight = np.ones(len(y)) if weight is None else weight
    classes = y.max() + 1

    def on(rows):
        scale = StandardScaler().fit(X[rows], sample_weight=weight[rows]).scale_
        scale = scale if standardise else None
        return problem(X[rows], y[rows], weight[rows], scale, classes=classes)

    def fold(i):
        held_out = np.arange(len(y)) % count == i
        return Fold(on(~held_out), on(held_out).rows, scores)

    return on(slice(None)), [partial(fold, i) for i in range(count)]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_curve_is_that_of_a_plain_weighted_cross_validation(classes):
    X, y = correlated(240, 6, classes)
    X, weight = X * np.geomspace(0.1, 100, 6), np.random.default_rng(0).uniform(0.2, 3, 240)
    Cs = [0.001, 0.1, 10]
    losses, totals = np.empty((4, 3)), np.empty(4)
    for i in range(4):
        test = np.arange(240) % 4 == i
        Z = StandardScaler().fit(X[~test], sample_weight=weight[~test]).transform(X)
        totals[i] = weight[test].sum()
        for j, C in enumerate(Cs):
            model = LogisticRegression(C=C, solver="newton-cg", tol=1e-10)
            p = model.fit(Z[~test], y[~test], weight[~test]).predict_proba(Z[test])
            losses[i, j] = log_loss(y[test], p, sample_weight=weight[test])
    mean = totals @ losses / totals.sum()
    error = np.sqrt(totals @ (losses - mean) ** 2 / totals.sum() / 3)

    choice = choose(*prepared(X, y, weight), Cs[::-1], [0], "min")
    np.testing.assert_allclose(choice.curve["log_loss"], mean, atol=1e-4)
    np.testing.assert_allclose(choice.curve["std_error"], error, atol=1e-4)
    assert Cs[mean.argmin()] == choice.C


def test_one_standard_error_takes_the_strongest_penalty_within_it():
    whole, folds = prepared(*correlated(300, 30))
    best, simple = (choose(whole, folds, None, [1], select) for select in ("min", "1se"))
    curve = best.curve
    limit = (curve["log_loss"] + curve["std_error"])[curve["log_loss"].argmin()]
    assert simple.C == curve["C"][curve["log_loss"] <= limit].min() < best.C
    assert not best.at_edge
    np.testing.assert_allclose(simple.start.coef, fit(whole, simple.C, 1).coef, atol=1e-3)


def test_l1_ratio_follows_the_truth():
    random = np.random.default_rng(0)
    X, noise = random.normal(size=(300, 60)), random.logistic(size=300)
    one, all_ = (
        choose(*prepared(X, (z > noise).astype(int)), None, L1_RATIOS, "min", grid_size=12)
        for z in (3 * X[:, 0], 0.4 * X.sum(axis=1))
    )
    assert (one.l1_ratio, all_.l1_ratio) == (1, 0)
    assert set(one.curve["l1_ratio"]) == set(L1_RATIOS)
    assert len({len(column) for column in one.curve.values()}) == 1


def test_a_derived_grid_is_extended_and_a_given_one_is_flagged():
    X, y = correlated(400, 12, signal=3, correlation=0)
    X[:, -1] *= 3e4  # a loud column of noise puts the whole derived grid too low
    whole, folds = prepared(X, y, standardise=False)
    choice = choose(whole, folds, None, [1], "min", grid_size=20)
    assert len(choice.Cs) == len(choice.coef) > 20
    assert choice.Cs[19] < choice.C < choice.Cs[-1]
    assert not choice.at_edge
    assert choose(whole, folds, choice.Cs[:20], [1], "min").at_edge


def test_a_class_missing_from_a_fold_and_an_empty_fold_do_no_harm():
    X, y = correlated(80, 3)
    y[0] = 2
    whole, folds = prepared(X, y)
    empty = Fold(whole, problem(X[:0], y[:0], classes=3).rows, scores)
    choice = choose(whole, [*folds, lambda: empty], None, [0.5], "min", grid_size=8)
    assert np.isfinite(choice.curve["log_loss"]).all()
    with pytest.raises(UserError, match="at least two folds"):
        choose(whole, [folds[0], lambda: empty], [1], [0.5], "min")


@pytest.mark.parametrize("noise", [-1e-9, 1e-9])
def test_no_choice_rests_on_rounding(noise):
    wobble = 1 + noise * np.arange(4)
    Cs, errors = np.array([1e-3, 0.1, 10, 1e3]) * wobble, np.zeros(4)
    flat = Curve(Cs, np.array([0.6, 0.3, 0.3, 0.3]) * wobble, errors)
    assert flat.pick("min") == flat.pick("1se") == 1
    falling = Curve(Cs, np.array([0.6, 0.5, 0.4, 0.3]), errors)
    assert falling.beyond_edge().tolist() == [1e5]
