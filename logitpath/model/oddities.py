"""Cells that are scored although training saw nothing like them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from logitpath.columns.column import Column
from logitpath.columns.gaps import is_run
from logitpath.columns.inputs import UNSEEN, Inputs

FAR = 0.5  # beyond the training range, in widths of it
NEAR = 0.05  # of an end's own size: so small a step, as from 2024 to 2025, is no change of units


class UnseenLevelWarning(UserWarning):
    """Some rows had a level that the model does not name."""


class FarValueWarning(UserWarning):
    """Some rows had a number far outside the training range."""


class Ranges:
    """Of the number columns in training. One that was not stored has nothing outside it."""

    def __init__(self, ends: list[list[float]]) -> None:
        low, high = np.array([each or [-np.inf, np.inf] for each in ends]).reshape(-1, 2).T
        self._ends = {
            False: (low - NEAR * np.abs(low), high + NEAR * np.abs(high)),
            True: (low - FAR * (high - low), high + FAR * (high - low)),
        }

    def outside(self, numbers: np.ndarray, far: bool = False) -> np.ndarray:
        low, high = self._ends[far]
        return (numbers < low) | (numbers > high)

    def stored_outside(self, sparse: Any, far: bool) -> np.ndarray:
        """How many in each column of a sparse matrix, but for its zeros."""
        low, high = (end[sparse.indices] for end in self._ends[far])
        outside = (sparse.data < low) | (sparse.data > high)
        return np.bincount(sparse.indices[outside], minlength=sparse.shape[1])


class Oddities(NamedTuple):
    """Counts by column."""

    unseen: Any
    far: Any
    runs: Any  # such as -999, where training had no such code

    @staticmethod
    def among(inputs: Inputs, ranges: Ranges) -> bool:
        """Quick, since most calls for one row have none."""
        odd = ranges.outside(inputs.numbers, far=True) | is_run(inputs.numbers)
        return bool(np.count_nonzero(odd) or np.count_nonzero(inputs.codes == UNSEEN))

    @classmethod
    def of(cls, inputs: Inputs, ranges: Ranges) -> "Oddities":
        found = inputs.codes == UNSEEN, ranges.outside(inputs.numbers, True), is_run(inputs.numbers)
        return cls(*(each.sum(axis=0) for each in found))

    def warnings(self, numbers: list[Column], categories: list[Column]) -> Iterator[UserWarning]:
        if found := counted(categories, self.unseen):
            yield UnseenLevelWarning(
                f"Levels unseen or rare in training have no effect of their own: {found}."
            )
        if found := counted(numbers, self.far):
            yield FarValueWarning(f"Values far outside the training range were scored: {found}.")
        if found := counted(numbers, self.runs):
            yield FarValueWarning(f"Codes such as -999 or 9999 were taken for gaps: {found}.")


def counted(columns: list[Column], counts: Any) -> str:
    return ", ".join(f'{counts[at]:,} in "{columns[at].name}"' for at in np.flatnonzero(counts))
