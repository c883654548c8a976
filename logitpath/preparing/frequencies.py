"""A table of counts, such as sex × department × admitted, is split as the cases that it counts.

Were its rows kept whole, holding out a cell's "yes" would leave only its "no" to learn from.
"""

import numpy as np

MOST_PIECES = 500_000  # more cases than this go several to a piece


def is_frequency_table(pattern: np.ndarray, label: np.ndarray, weight: np.ndarray) -> bool:
    """Whether weights are whole, and mostly on rows whose features recur with another label.

    Survey weights may be whole too, but copies of such a row must not be trained and tested on.
    """
    if (weight % 1).any() or weight.max(initial=0) <= 1:
        return False
    _, first, cell = np.unique(pattern, return_index=True, return_inverse=True)
    mixed = np.bincount(cell, label != label[first][cell]) > 0
    return bool(weight @ mixed[cell] > weight.sum() / 2)


def in_pieces(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row that each piece comes from, and its whole weight. Every row gets at least one."""
    unit = np.ceil(weight.sum() / MOST_PIECES)
    copies = np.maximum(np.ceil(weight / unit), 1).astype(np.int64)
    row = np.repeat(np.arange(len(weight)), copies)
    shares = np.full(len(row), unit)
    shares[np.cumsum(copies) - 1] = weight - unit * (copies - 1)
    return row, shares
