"""What a row stands for: one case, several counted cases, or a share of a population."""

import numpy as np

from logitpath.errors import UserError
from logitpath.params.settings import Prepare

COUNTS, SAMPLING = "counts", "sampling"
MOST_PIECES = 500_000  # more cases than this are split several to a piece


def kind_of_weights(settings: Prepare, weight: np.ndarray) -> str | None:
    """`weight` is that of the rows in use."""
    if not settings.weight:
        return COUNTS if settings.trials else None
    whole = not (weight % 1).any()
    if settings.weight_kind == COUNTS and not whole:
        raise UserError(
            f'prepare.weight_kind is counts, but not all weights in "{settings.weight}" are whole. '
            "Round them, or set prepare.weight_kind to sampling."
        )
    if settings.weight_kind is None and whole and (weight != 1).any():
        raise UserError(
            f'The weights in "{settings.weight}" are whole, which can mean two things that give '
            "very different intervals. Say which:\n"
            "  -S prepare.weight_kind=counts    a weight of 3 is three cases that were observed\n"
            "  -S prepare.weight_kind=sampling  a row is one case that stands for others, as in a "
            "survey or after undersampling"
        )
    return settings.weight_kind or SAMPLING


def in_pieces(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Counts as single cases: the row that each comes from, and its weight.

    Were a row of counts kept whole, holding out a cell's "yes" would leave only its "no" to learn.
    """
    unit = np.ceil(weight.sum() / MOST_PIECES)
    copies = np.ceil(weight / unit).astype(np.int64)
    row = np.repeat(np.arange(len(weight)), copies)
    shares = np.full(len(row), unit)
    shares[np.cumsum(copies) - 1] = weight - unit * (copies - 1)
    return row, shares


def counted_again(
    row: np.ndarray, weight: np.ndarray, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pieces of one row that fell in one fold, as one count."""
    _, first, cell = np.unique(row * 256 + fold, return_index=True, return_inverse=True)
    return row[first], np.bincount(cell, weight), fold[first]
