"""A flat view of the decision boundary, with the rows as counts on a grid."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.model.model import Model
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.linear import Linear

CELLS = 30  # along each axis, at most
FARTHEST = 4  # standard deviations from the mean


@dataclass(frozen=True)
class _View:
    axes: np.ndarray  # (2, p): each axis is a weighted sum of terms
    origin: np.ndarray  # (2,)
    slopes: np.ndarray  # (k, 2): each class's score along the axes
    labels: tuple[str, str]
    exact: bool


def log_boundary(record: Record, rows: Blocks[Rows], model: Model) -> None:
    """There is none where the model kept no term, or the table has only one."""
    basis, coef, intercept, classes = model.basis, model.coef, model.intercept, model.classes
    is_flat = not basis.offset and model.family.n_intercepts == 1
    if not (is_flat and coef.any()) or np.count_nonzero(basis.std) < 2:
        return
    view = _view(rows, basis, coef)
    spreads = rows.collect(_spread, basis, view)
    weight, firsts, seconds = (sum(part[i] for part in spreads) for i in range(3))
    mean = firsts / weight
    reach = FARTHEST * np.sqrt(np.maximum(seconds / weight - mean * mean, 0))
    least = np.maximum(np.min([part[3] for part in spreads], axis=0), mean - reach)
    most = np.minimum(np.max([part[4] for part in spreads], axis=0), mean + reach)
    x, y = map(_edges, least, most)
    counts, outside = rows.sum(_counts, basis, view, x, y, len(classes))
    label, i, j = np.nonzero(counts)
    cells = {
        "x": (x[i] + x[i + 1]) / 2,
        "y": (y[j] + y[j + 1]) / 2,
        "actual": [classes[own] for own in label],
        "count": counts[label, i, j],
    }
    # Each plane gives the average row its true score.
    centre = view.axes @ basis.mean + view.origin
    planes = {
        "class": classes[-len(coef) :],
        "intercept": intercept + coef @ basis.mean - view.slopes @ centre,
        "x": view.slopes[:, 0],
        "y": view.slopes[:, 1],
    }
    facts = {"exact": view.exact, "x_label": view.labels[0], "y_label": view.labels[1]}
    facts |= {"x_range": x[[0, -1]], "y_range": y[[0, -1]], "rows_outside": outside}
    record.facts["boundary"] = facts
    record.log_table("boundary_cells", cells)
    record.log_table("boundary_planes", planes)


def _view(rows: Blocks[Rows], basis: Basis, coef: np.ndarray) -> _View:
    strength = np.abs(coef).max(axis=0) * basis.std
    axes = np.zeros((2, len(strength)))
    if np.count_nonzero(strength) <= 2:
        by_use = np.lexsort((basis.std == 0, strength == 0))
        x, y = sorted(by_use[:2], key=basis.order.tolist().index)
        axes[0, x] = axes[1, y] = 1
        labels = basis.names[x], basis.names[y]
        return _View(axes, np.zeros(2), coef[:, [x, y]], labels, True)
    if len(coef) == 1:
        # A number makes a better axis than an indicator, and a date would show as a day count.
        dates = {column.name for column in basis.columns if column.date_format}
        terms = zip(basis.terms, basis.starts, strict=False)
        plain = [at for t, at in terms if isinstance(t, Linear) and t.label not in dates]
        x = max(plain, key=strength.item) if strength[plain].any() else int(strength.argmax())
        axes[1] = coef[0]
        axes[:, x] = 1, 0
        origin = np.array([0, -axes[1] @ basis.mean])
        labels = basis.names[x], "log-odds added by all other terms"
        return _View(axes, origin, np.array([[coef[0, x], 1]]), labels, False)
    # The principal components of the classes' scores. Softmax ignores what they all share.
    relative = coef - coef.mean(axis=0)
    slopes = np.linalg.eigh(rows.sum(_scatter, basis, relative))[1][:, [-1, -2]]
    slopes *= np.sign(slopes[np.abs(slopes).argmax(axis=0), [0, 1]])
    axes = slopes.T @ relative
    labels = "main direction of the classes' scores", "second direction of the classes' scores"
    return _View(axes, -axes @ basis.mean, slopes, labels, False)


def _edges(least: float, most: float) -> np.ndarray:
    """Cells centred on round numbers, so that no edge tells a row's own value."""
    span = most - least if most - least > 1e-9 * abs(most) else max(abs(most), 1)
    power = 10.0 ** math.floor(math.log10(span / (CELLS - 2)))
    width = next(power * m for m in (1, 2, 2.5, 5, 10) if power * m * (CELLS - 2) >= span)
    return width * (np.arange(round(least / width), round(most / width) + 2) - 0.5)


def _scatter(rows: Rows, basis: Basis, coef: np.ndarray) -> np.ndarray:
    scores = basis.scores(rows, coef, -coef @ basis.mean)
    return (scores.T * rows.weight) @ scores


def _spread(rows: Rows, basis: Basis, view: _View) -> tuple[Any, ...]:
    places, weight = basis.scores(rows, view.axes, view.origin), rows.weight
    counted = places[weight > 0]
    ends = counted.min(axis=0, initial=np.inf), counted.max(axis=0, initial=-np.inf)
    return weight.sum(), weight @ places, weight @ places**2, *ends


def _counts(
    rows: Rows, basis: Basis, view: _View, x: np.ndarray, y: np.ndarray, n_classes: int
) -> tuple[np.ndarray, float]:
    """The weight in each cell by class, and that of the rows off the grid."""
    places = basis.scores(rows, view.axes, view.origin).T
    i, j = np.searchsorted(x, places[0]), np.searchsorted(y, places[1])
    shape = n_classes, len(x) + 1, len(y) + 1
    cell = np.ravel_multi_index((rows.label, i, j), shape)
    counts = np.bincount(cell, rows.weight, math.prod(shape)).reshape(shape)
    is_outside = (i % len(x) == 0) | (j % len(y) == 0)
    return counts[:, 1:-1, 1:-1], float(rows.weight[is_outside].sum())
