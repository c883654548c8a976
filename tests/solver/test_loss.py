import numpy as np
import pytest
from sklearn.metrics import log_loss

from logitpath.solver import loss
from logitpath.solver.design import Design
from logitpath.solver.families import family_of
from logitpath.solver.newton.objective import ROUNDING
from tests.solver.problems import correlated, problem


@pytest.mark.parametrize(("classes", "ordered"), [(2, False), (4, False), (4, True)])
@pytest.mark.parametrize("dense", [0, 2, 5])
def test_loss_gradient_and_hessian_agree_with_differences(classes, ordered, dense):
    X, y = correlated(60, 5, classes)
    family = family_of(classes, ordered)
    random = np.random.default_rng(0)
    weight = random.random(60)
    rows = problem(X, y, weight, cuts=(0, 20), dense=dense).rows
    model, direction = random.normal(size=(2, family.k, 5 + family.n_intercepts))
    model[:, 5:] = -np.sort(-model[:, 5:])
    coef, intercept = model[:, :5], model[:, 5:].ravel()

    value, gradient = rows.sum(loss.loss_and_gradient, family, coef, intercept)
    p = family.probabilities(np.concatenate(rows.collect(loss.scores, coef, intercept)))
    assert value == pytest.approx(log_loss(y, p, sample_weight=weight, normalize=False))

    up, down = (
        rows.sum(loss.loss_and_gradient, family, near[:, :5], near[:, 5:].ravel())
        for near in (model + 1e-5 * direction, model - 1e-5 * direction)
    )
    assert np.vdot(gradient, direction) == pytest.approx((up[0] - down[0]) / 2e-5)
    change = (up[1] - down[1]) / 2e-5
    hessian = rows.sum(loss.hessian, family, coef, intercept)
    np.testing.assert_allclose(hessian @ direction.ravel(), change.ravel(), atol=1e-6)
    product = rows.sum(
        lambda block: loss.hessian_times(
            block,
            family,
            loss.shares(block, family, coef, intercept),
            direction[:, :5],
            direction[:, 5:].ravel(),
        )
    )
    np.testing.assert_allclose(product, change, atol=1e-6)


@pytest.mark.parametrize("z", [[[40, 1e4]], [[0, 0], [40, 1e4], [-1e4, 0]]])
def test_extreme_scores_keep_their_precision(z):
    losses, residuals = family_of(max(2, len(z))).cross_entropy(
        np.array(z, dtype=float), np.array([1, 0])
    )
    np.testing.assert_allclose(losses, [np.exp(-40), 1e4], rtol=1e-7)
    np.testing.assert_allclose(residuals[len(z) // 2], [-np.exp(-40), 1], rtol=1e-7)


def test_a_float32_loss_over_many_equal_rows_is_as_precise_as_the_line_search_assumes():
    n, family = 200_000, family_of(2)
    block = Design(np.zeros((n, 1), np.float32), None, np.ones(n, int), np.ones(n, np.float32))
    for intercept in np.float32([[0.1], [0.2], [0.3]]):
        total = loss.loss_and_gradient(block, family, np.float32([[0]]), intercept)[0]
        expected = n * np.logaddexp(0, -float(intercept[0]))
        assert abs(total / expected - 1) < ROUNDING[np.float32]
