"""Which columns moved a row's log-odds furthest from those of the average training row."""

import numpy as np


def main_reasons(
    contributions: np.ndarray, scores: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The columns' positions and their signed moves, both (n, count), largest move first.

    The log-odds are the positive class's or, of more than two, the predicted class's against the
    runner-up.
    """
    rows = np.arange(len(scores))
    if scores.shape[1] == 1:
        moves = contributions[:, :, 0]
    else:
        first, second = np.argsort(-scores, axis=1, kind="stable").T[:2]
        moves = contributions[rows, :, first] - contributions[rows, :, second]
    sizes = np.abs(moves)
    columns = np.empty((len(rows), count), np.intp)
    for rank in range(count):
        columns[:, rank] = sizes.argmax(axis=1)
        sizes[rows, columns[:, rank]] = -1
    return columns, moves[rows[:, None], columns]
