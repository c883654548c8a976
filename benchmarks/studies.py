"""Many simulated studies at once, each with the true scores of the model that it fitted.

Within each class the columns are independent normals, so any linear score is normal within each
class too, and its AUC, log loss and calibration slope on the whole population are known exactly.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

FOLDS = 5
AT_ONCE = 50


class Cell(NamedTuple):
    rows: int  # of the table, of which a fifth are held out
    auc: float  # of the best possible model
    share: float  # of events
    columns: int
    C: float = 1.0


class Study(NamedTuple):
    label: np.ndarray
    scores: np.ndarray  # by models that did not see the row
    final: np.ndarray  # by the model that the user gets
    truth: dict[str, float]  # of that model


def studies(cell: Cell, count: int, seed: int) -> Iterator[tuple[Study, Study]]:
    """Each table is evaluated twice: on a held-out fifth, and out of fold."""
    random = np.random.default_rng(
        [seed, cell.rows, cell.columns, int(1e4 * cell.auc * cell.share)]
    )
    shift = 1 / np.arange(1, cell.columns + 1)
    shift *= np.sqrt(2) * ndtri(cell.auc) / np.linalg.norm(shift)
    # Events come first, so dealing the rows in turn stratifies the folds.
    fold = np.arange(cell.rows) % FOLDS
    for _ in range(count // AT_ONCE):
        events = np.maximum(random.binomial(cell.rows, cell.share, AT_ONCE), FOLDS)
        y = np.arange(cell.rows) < events[:, None]
        x = random.normal(size=(*y.shape, cell.columns)) + y[..., None] * shift
        x = np.concatenate([x, np.ones((*y.shape, 1))], axis=2)
        final = _fit(x, y, cell.C, np.zeros((AT_ONCE, cell.columns + 1)))
        by_fold = [_fit(x[:, fold != k], y[:, fold != k], cell.C, final) for k in range(FOLDS)]
        scores = x @ np.stack([*by_fold, final], axis=2)
        for i, label in enumerate(y.astype(np.intp)):
            unseen, held = scores[i, np.arange(cell.rows), fold], i % FOLDS
            test, truth = fold == held, _truth(by_fold[held][i], shift, cell.share)
            yield (
                Study(label[test], unseen[test], unseen[test], truth),
                Study(label, unseen, scores[i, :, -1], _truth(final[i], shift, cell.share)),
            )


def _fit(x: np.ndarray, y: np.ndarray, C: float, beta: np.ndarray) -> np.ndarray:
    """The default model, a ridge on standardised columns, for a stack of tables."""
    ridge, across = x.var(axis=1) / C, x.transpose(0, 2, 1)
    for _ in range(100):
        p = expit((x @ beta[..., None])[..., 0])
        gradient = across @ (y - p)[..., None] - (ridge * beta)[..., None]
        curvature = (across * (p * (1 - p))[:, None]) @ x + ridge[..., None] * np.eye(x.shape[2])
        step = np.linalg.solve(curvature, gradient)[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        beta = beta + step / np.maximum(longest / 2, 1)
        if longest.max() < 1e-2:  # What is left is about its square.
            break
    return beta


_NODES, _MASSES = np.polynomial.hermite_e.hermegauss(120)


def _truth(beta: np.ndarray, shift: np.ndarray, share: float) -> dict[str, float]:
    spread, gap = np.linalg.norm(beta[:-1]), beta[:-1] @ shift
    z = beta[-1] + spread * _NODES
    losses = share * np.logaddexp(0, -z - gap) + (1 - share) * np.logaddexp(0, z)
    return {
        "roc_auc": ndtr(gap / spread / np.sqrt(2)),
        "log_loss": losses @ _MASSES / _MASSES.sum(),
        "calibration_slope": gap / spread**2,
    }
