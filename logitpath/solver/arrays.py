"""A problem from a user's own X and y, checked without importing scikit-learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from logitpath.errors import UserError
from logitpath.solver.design import Problem, in_blocks
from logitpath.solver.families import Family, family_of

MAX_CLASSES = 1000


def problem_from_arrays(
    X: Any,
    y: Any,
    sample_weight: Any,
    unpenalized: Sequence[int],
    bounds: Any = None,
    offset: Any = None,
    ordered: bool = False,
) -> Problem:
    """X is taken as given, unscaled."""
    X, classes, label, weight = checked_rows(X, y, sample_weight)
    if ordered:
        classes, label = in_order(classes, label, y)
    offset = checked_offset(offset, len(label), family_of(len(classes), ordered))
    scale, bounds = penalty_scale(X.shape[1], unpenalized), checked_bounds(bounds, X.shape[1])
    return Problem(in_blocks(X, label, weight, offset), len(classes), scale, bounds, ordered)


def in_order(classes: np.ndarray, label: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Sorted classes and their numbers, put from low to high. The alphabet is no guide to that."""
    kind = getattr(y, "dtype", None)
    if getattr(kind, "ordered", False):
        order = np.argsort(kind.categories.get_indexer(classes))  # type: ignore[union-attr]
        return classes[order], np.argsort(order)[label]
    if classes.dtype.kind not in "biuf":
        raise UserError("ordered needs y as numbers, or as an ordered pandas Categorical.")
    return classes, label


def checked_bounds(bounds: Any, p: int) -> tuple[np.ndarray, np.ndarray] | None:
    if bounds is None:
        return None
    try:
        lower, upper = (
            _ends(end, none, p) for end, none in zip(bounds, (-np.inf, np.inf), strict=True)
        )
    except (TypeError, ValueError):
        raise UserError(
            f"bounds needs (lower, upper), each None, a number, or one for each of X's {p} columns."
        ) from None
    for column in np.flatnonzero(~(lower <= upper) | (lower == np.inf) | (upper == -np.inf)):
        raise UserError(
            f"bounds leaves column {column} no value: from {lower[column]} to {upper[column]}."
        )
    return lower, upper


def checked_offset(offset: Any, n: int, family: Family) -> np.ndarray | None:
    if offset is None:
        return None
    shape = (n, family.k) if family.redundant else (n,)
    needs = "for each row and class" if family.redundant else "for each row"
    problem = UserError(f"offset needs a finite number {needs}, in the shape {shape}.")
    try:
        offset = np.asarray(offset, dtype=float)
    except (TypeError, ValueError):
        raise problem from None
    if offset.shape not in (shape, (n, family.k)) or not np.isfinite(offset).all():
        raise problem
    return offset.reshape(shape)


def checked_rows(X: Any, y: Any, sample_weight: Any) -> tuple[Any, ...]:
    """X, the classes in sorted order, each row's class number, and its weight."""
    X, y = _matrix(X), np.asarray(y)
    n = X.shape[0]
    if y.shape != (n,):
        raise UserError(f"y needs one label for each of X's {n} rows, but has shape {y.shape}.")
    classes, label = _classes(y)
    weight = np.ones(n) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if weight.shape != (n,) or not np.all(np.isfinite(weight) & (weight >= 0)):
        raise UserError(f"sample_weight needs {n} finite numbers, none of them negative.")
    if not weight.any():
        raise UserError("Every sample weight is zero. Give some rows a weight above zero.")
    if np.count_nonzero(np.bincount(label, weight)) < 2:
        raise UserError("The rows hold only one class. A fit needs at least two classes.")
    return X, classes, label, weight


def penalty_scale(p: int, unpenalized: Sequence[int]) -> np.ndarray:
    scale = np.ones(p)
    for position in unpenalized:
        if isinstance(position, bool | np.bool_) or position not in range(p):
            raise UserError(f"unpenalized lists columns from 0 to {p - 1}, not {position!r}.")
        scale[int(position)] = 0
    return scale


def _ends(end: Any, none: float, p: int) -> np.ndarray:
    ends = np.broadcast_to(np.array(end, dtype=object), p)
    return np.array([none if end is None else end for end in ends], dtype=float)


def _matrix(X: Any) -> Any:
    X = X if hasattr(X, "tocsr") else np.asarray(X)
    if X.ndim != 2:
        raise UserError(f"X needs rows and columns, but has shape {X.shape}.")
    if X.dtype in (np.float32, np.float64):
        return X
    try:
        return X.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise UserError(f"X must hold numbers only ({error}). Encode its text first.") from None


def _classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    try:
        classes = np.unique(y)
    except TypeError:
        raise UserError("y mixes kinds of label, or has gaps. Drop unlabelled rows.") from None
    if y.dtype.kind == "f" and not np.all(classes == np.round(classes)):
        raise UserError("y holds fractions or NaN. It must hold class labels.")
    if len(classes) > MAX_CLASSES:
        raise UserError(f"y has {len(classes)} classes; the limit is {MAX_CLASSES}. Pool some.")
    return classes, np.searchsorted(classes, y)
