"""Which terms pushed a row furthest from the average training row, towards some class."""

from itertools import accumulate

import numpy as np
import polars as pl

from logitpath.batch.parsing import by_column
from logitpath.columns.inputs import Inputs
from logitpath.errors import UserError
from logitpath.model.bands import Bands
from logitpath.model.model import Model

ROUNDING = 1e-9  # in log-odds: what may be left of a cell that scores as the average


class Reasons:
    def __init__(self, model: Model, count: int) -> None:
        self._model, self._count, self._bands = model, min(count, len(model.terms)), Bands.of(model)
        self._starts = [0, *accumulate(len(bands.each) for bands in self._bands)]
        phrases = (
            " & ".join(b.phrase for b in each) for bands in self._bands for each in bands.each
        )
        self._phrases = pl.Series([*phrases, None], dtype=pl.String)

    def columns(self, inputs: Inputs, scores: np.ndarray, classes: np.ndarray) -> list[pl.Series]:
        """The bands that favour each row's class in `classes`, and their moves in log-odds."""
        model, rows, added = self._model, np.arange(len(scores)), []
        moves, towards = _moves(model, model.contributions(inputs), scores, classes)
        pushes, cells = moves * towards[:, None], by_column(model, inputs)
        for rank in range(1, self._count + 1):
            chosen = pushes.argmax(axis=1)
            pushed, places = pushes[rows, chosen] > ROUNDING, np.zeros(len(rows), np.intp)
            for term in np.unique(chosen[pushed]):
                found = self._bands[term].places(cells) + self._starts[term]
                np.copyto(places, found, where=chosen == term)
            phrases = self._phrases.gather(np.where(pushed, places, self._starts[-1]))
            move = np.where(pushed, moves[rows, chosen], np.nan)
            added.append(phrases.alias(f"reason_{rank}"))
            added.append(pl.Series(f"reason_{rank}_log_odds", move, nan_to_null=True))
            pushes[rows, chosen] = 0
        return added


def _moves(
    model: Model, contributions: np.ndarray, scores: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each term's move (n, terms), and the sign (n,) of those that favour the row's class."""
    if model.family.k > 1:  # against the likeliest of the others
        rows, is_own = np.arange(len(scores)), np.arange(model.family.k) == classes[:, None]
        rivals = np.where(is_own, -np.inf, scores).argmax(axis=1)
        return contributions[rows, :, classes] - contributions[rows, :, rivals], np.ones(len(rows))
    moves, last = contributions[:, :, 0], len(model.classes) - 1
    # A class in the middle of an order was reached from wherever the average row lies.
    return moves, np.select([classes == 0, classes == last], [-1, 1], np.sign(moves.sum(1)))


def class_to_explain(model: Model, name: str) -> int:
    """Of ordered classes, only the two ends have a direction of their own."""
    allowed = model.classes if model.family.k > 1 else [model.classes[0], model.classes[-1]]
    if name not in allowed:
        listed = " or ".join(f'"{each}"' for each in allowed)
        raise UserError(f"--reasons-for must be {listed}.")
    return model.classes.index(name)
