"""The rows being evaluated, and how much evidence they hold."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitpath.training.metrics import Ranking, rankings, ratio, sigmoid

_BY_ROW = ("label", "scores", "weight", "group", "final_scores")


@dataclass(frozen=True)
class Sample:
    label: np.ndarray
    scores: np.ndarray  # (n, k)
    weight: np.ndarray
    group: np.ndarray | None = None
    # Under sampling weights a row is one observation, and only the weights' ratios matter.
    weights_are_counts: bool = True
    # Out of fold: the scores that the final model, which saw these rows, gives them.
    final_scores: np.ndarray | None = None
    folds: int = 0
    # Below 1 where the rows were drawn class by class from a larger table.
    share_of_table: float = 1.0

    @property
    def n_classes(self) -> int:
        return max(2, self.scores.shape[1])

    @property
    def is_plain(self) -> bool:
        """Whether the weights stand for that many independent rows, as textbook formulas assume."""
        return self.weights_are_counts and self.group is None

    @property
    def cases(self) -> float:
        """The observations, be they independent or not."""
        return self.weight.sum() if self.weights_are_counts else len(self.label)

    @cached_property
    def class_totals(self) -> np.ndarray:
        return np.bincount(self.label, self.weight, self.n_classes)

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

    def variance_of_mean(self, gaps: np.ndarray) -> float:
        """Of a weighted mean, from each row's distance to it."""
        if self.is_plain:
            squares = self.weight @ gaps**2
        else:
            squares = (np.bincount(self.cluster, self.weight * gaps) ** 2).sum()
        return float(ratio(squares * self.units, self.weight.sum() ** 2 * (self.units - 1)))

    @cached_property
    def as_seen(self) -> "Sample | None":
        """Out-of-fold rows under the final model's scores."""
        if self.final_scores is None:
            return None
        return replace(self, scores=self.final_scores, final_scores=None)

    @cached_property
    def noise(self) -> float:
        """The share of the scores' variance that is the luck of the training rows; 0 if held out.

        Out of fold, each row also trains the models that score the others, so that luck enters a
        score twice and its variance is 1 + noise times the usual. A fold's model differs from
        the final one by 1 / (folds − 1) of that luck.
        """
        if not self.as_seen:
            return 0.0
        variances = np.zeros(2)
        for label, ranking in self.rankings.items():
            final = self.as_seen.rankings[label]
            own = ranking.log_odds[ranking.level]
            information = self.weight * sigmoid(own) * sigmoid(-own)
            both = np.array([own - final.log_odds[final.level], own])
            both -= ratio(both @ information, information.sum())[:, None]
            variances += both**2 @ information
        return float(np.fmin((self.folds - 1) * ratio(*variances), 1))

    def handicap(self, optimism: float) -> float:
        """How much worse than the final model the folds' are, for having fewer rows.

        `optimism` is how much better the final model scores on its own rows than they do. Of
        that, overfitting and estimation make folds − 1 parts each, and the fewer rows one.
        """
        return float(max(optimism, 0)) / (2 * self.folds - 1) if self.as_seen else 0.0

    def rows(self, chosen: np.ndarray) -> "Sample":
        by_row = {k: v for k, v in vars(self).items() if k in _BY_ROW and v is not None}
        return replace(self, share_of_table=1.0, **{k: v[chosen] for k, v in by_row.items()})
