"""One block of typed rows, and its file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# Values of Rows.fold beside 0, 1, 2, …
TEST = 127
NEVER_HELD_OUT = -1  # the earliest rows of a time split, or rows that no fold can train without


@dataclass(frozen=True)
class Rows:
    """It may have no rows."""

    numbers: Any  # (n, a) float64 with NaN for gaps, or a csr_array
    codes: np.ndarray  # (n, b) int32 into Column.levels; -1 is a level that the schema lacks
    label: np.ndarray  # (n,) into Schema.classes
    weight: np.ndarray
    fold: np.ndarray
    group: np.ndarray | None = None
    spare: np.ndarray | None = None  # (n, s) numbers or codes of Schema.spare
    position: np.ndarray | None = None  # among the table's rows, from 0

    def __len__(self) -> int:
        return len(self.label)

    def take(self, chosen: slice | np.ndarray) -> Rows:
        arrays: list[Any] = [a if a is None else a[chosen] for a in vars(self).values()]
        return Rows(*arrays)

    def where(self, mask: np.ndarray) -> Rows:
        """The rows where `mask` holds. Rows are stored by fold, so this is often just a view."""
        chosen = np.flatnonzero(mask)
        if len(chosen) and chosen[-1] - chosen[0] + 1 == len(chosen):
            return self.take(slice(chosen[0], chosen[-1] + 1))
        return self.take(chosen)

    def in_fold(self, fold: int) -> Rows:
        return self.where(self.fold == fold)

    def cases(self, weight_kind: str | None) -> np.ndarray:
        """How many observations each row is: a sampling weight does not make it several."""
        return np.ones(len(self)) if weight_kind == "sampling" else self.weight

    def count_cases(self, weight_kind: str | None) -> float:
        return self.cases(weight_kind).sum()

    def class_cases(self, n_classes: int, weight_kind: str | None) -> np.ndarray:
        return np.bincount(self.label, self.cases(weight_kind), n_classes).astype(float)

    def class_totals(self, n_classes: int) -> np.ndarray:
        return np.bincount(self.label, self.weight, n_classes).astype(float)

    def save(self, path: Path) -> None:
        """A run of .npy arrays, led by their names: an .npz would carry the time of writing."""
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        if not isinstance(self.numbers, np.ndarray):
            matrix = arrays.pop("numbers")
            arrays |= {part: getattr(matrix, part) for part in ("data", "indices", "indptr")}
            arrays["shape"] = np.array(matrix.shape)
        with path.open("wb") as file:
            for array in (np.array(list(arrays)), *arrays.values()):
                np.save(file, array)

    @classmethod
    def load(cls, path: Path) -> Rows:
        with path.open("rb") as file:
            arrays = {str(name): np.load(file) for name in np.load(file)}
        if "numbers" not in arrays:
            from scipy.sparse import csr_array

            parts = tuple(map(arrays.pop, ("data", "indices", "indptr")))
            arrays["numbers"] = csr_array(parts, shape=tuple(arrays.pop("shape")))
        return cls(**arrays)


def scrambled(keys: np.ndarray) -> np.ndarray:
    """Well-mixed 64-bit numbers, one for each key."""
    mixed = (keys.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(29))
