"""The rows being evaluated, and how much evidence they hold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitpath.training.metrics import Ranking, rankings


@dataclass(frozen=True)
class Sample:
    label: np.ndarray
    scores: np.ndarray  # (n, k)
    weight: np.ndarray
    group: np.ndarray | None = None
    # Whole weights count rows. Any others are sampling weights: a row is then one observation
    # whatever its weight, and only the weights' ratios matter.
    weights_are_counts: bool = True

    @property
    def n_classes(self) -> int:
        return max(2, self.scores.shape[1])

    @property
    def is_plain(self) -> bool:
        """Whether the weights stand for that many independent rows, as textbook formulas assume."""
        return self.weights_are_counts and self.group is None

    @cached_property
    def rankings(self) -> dict[int, Ranking]:
        """By class: only the positive one of two, otherwise each against the rest."""
        first = 1 if self.n_classes == 2 else 0
        return dict(enumerate(rankings(self.label, self.scores), first))

    @cached_property
    def cluster(self) -> np.ndarray:
        """Each row's group, numbered from 0. Without groups, each row is its own."""
        if self.group is None:
            return np.arange(len(self.label))
        return np.unique(self.group, return_inverse=True)[1]

    @cached_property
    def units(self) -> int:
        """How many independent things there are to resample: groups, rows or copies of rows."""
        return int(self.weight.sum() if self.is_plain else self.cluster.max(initial=-1) + 1)

    def size(self, among: np.ndarray | slice = slice(None)) -> float:
        """How many independent observations some rows are worth (Kish's effective size).

        A group is taken as one, as if its rows always agreed.
        """
        if self.is_plain:
            return float(self.weight[among].sum())
        totals = np.bincount(self.cluster[among], self.weight[among])
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0

    def rows(self, chosen: np.ndarray) -> "Sample":
        group = None if self.group is None else self.group[chosen]
        parts = self.label[chosen], self.scores[chosen], self.weight[chosen]
        return Sample(*parts, group, self.weights_are_counts)
