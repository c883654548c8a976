"""The fitted model: raw rows in, probabilities out."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from logitpath.columns.column import Column
from logitpath.columns.inputs import UNSEEN, Inputs, Reader
from logitpath.model.features import CategoryFeature, Feature, NumberFeature
from logitpath.solver.loss import probabilities

if TYPE_CHECKING:
    import pandas as pd

AVERAGE = "(average)"
# An infinite score, from a stand-in such as -1.8e308, would give NaN for a probability.
HUGE = 1e300


class UnseenLevelWarning(UserWarning):
    """Some rows had a level that training never saw, and scored as its column's average."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`rows` is a pandas frame, one row as a dict, a list of such dicts, or a dict of columns."""

    target: Column  # How labels are read, for scoring a file that has them.
    classes: list[str]  # With two classes, the positive one is last.
    weight: str | None
    threshold: float | None  # None: the likeliest class is predicted.
    intercept: np.ndarray  # (k,)
    features: list[Feature]

    def predict_proba(self, rows: Any) -> np.ndarray:
        """(n, classes), in the order of `classes`."""
        return probabilities(self.scores(self.read(rows)))

    def predict(self, rows: Any) -> np.ndarray:
        """(n,) labels, as text."""
        return np.array(self.classes, dtype=object)[self.decide(self.predict_proba(rows))]

    def decision_function(self, rows: Any) -> np.ndarray:
        """The positive class's log-odds (n,), or each class's score (n, classes)."""
        scores = self.scores(self.read(rows))
        return scores[:, 0] if self.binary else scores

    def explain(self, rows: Any) -> "pd.DataFrame":
        """The average training row's log-odds, and how far each column moves this row from it.

        Each row adds up to `decision_function`. With more than two classes the frame's columns
        have two levels, so that `explain(rows)[name]` explains the score of that class.
        """
        import pandas as pd

        moves = self.contributions(self.read(rows))
        start = np.broadcast_to(self.average, (len(moves), 1, len(self.average)))
        table = np.concatenate([start, moves], axis=1).transpose(0, 2, 1)
        names = [AVERAGE, *self.columns]
        return pd.DataFrame(
            table.reshape(len(table), len(self.average) * len(names)),
            index=rows.index if isinstance(rows, pd.DataFrame) else None,
            columns=names if self.binary else pd.MultiIndex.from_product([self.classes, names]),
        )

    def __repr__(self) -> str:
        return f"<Model of {self.target.name!r} {self.classes} from {len(self.features)} columns>"

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def columns(self) -> list[str]:
        """The columns that new rows need."""
        return [feature.column.name for feature in self.features]

    @property
    def probability_names(self) -> list[str]:
        """The names under which every route gives the last so many columns of `predict_proba`."""
        return ["probability"] if self.binary else [f"probability_{c}" for c in self.classes]

    @cached_property
    def numbers(self) -> list[NumberFeature]:
        return [feature for feature in self.features if isinstance(feature, NumberFeature)]

    @cached_property
    def categories(self) -> list[CategoryFeature]:
        return [feature for feature in self.features if isinstance(feature, CategoryFeature)]

    @cached_property
    def average(self) -> np.ndarray:
        """(k,): the mean score of the training rows."""
        return sum((feature.average for feature in self.features), self.intercept)

    def read(self, rows: Any) -> Inputs:
        inputs = self._reader.read(rows)
        if self.categories and inputs.codes.min(initial=0) == UNSEEN:
            counts = (inputs.codes == UNSEEN).sum(axis=0)
            warnings.warn(self.describe_unseen(counts), UnseenLevelWarning, stacklevel=3)
        return inputs

    def describe_unseen(self, counts: np.ndarray) -> str:
        found = tally([pair for pair in zip(self.categories, counts, strict=True) if pair[1]])
        return f"Levels unseen in training scored as their column's average: {found}."

    def scores(self, inputs: Inputs) -> np.ndarray:
        """(n, k)."""
        slopes, missing = self._number_effects
        scores = inputs.numbers @ slopes
        if not np.isfinite(scores).all():
            gaps = np.isnan(inputs.numbers)
            scores = np.where(gaps, 0.0, inputs.numbers) @ slopes + gaps @ missing
            scores.clip(-HUGE, HUGE, out=scores)
        if self.categories:
            effects, firsts = self._level_effects
            scores += effects.take(inputs.codes + firsts, axis=0).sum(axis=1)
        return scores + self.intercept

    def contributions(self, inputs: Inputs) -> np.ndarray:
        """(n, features, k): what each column adds to the score, beyond its training average."""
        slopes, missing = self._number_effects
        effects, firsts = self._level_effects
        values = inputs.numbers[:, :, None]
        is_number, averages = self._by_feature
        added = np.empty((len(values), len(self.features), len(self.intercept)))
        added[:, is_number] = np.where(np.isnan(values), missing, values * slopes)
        added[:, ~is_number] = effects.take(inputs.codes + firsts, axis=0)
        added -= averages
        return added

    def decide(self, shares: np.ndarray) -> np.ndarray:
        """Each row's predicted class, by its position, from probabilities (n, classes)."""
        if self.threshold is None:
            return shares.argmax(axis=1)
        return (shares[:, 1] >= self.threshold).astype(np.intp)

    @cached_property
    def _reader(self) -> Reader:
        return Reader([f.column for f in self.numbers], [f.column for f in self.categories])

    @cached_property
    def _by_feature(self) -> tuple[np.ndarray, np.ndarray]:
        is_number = np.array([isinstance(f, NumberFeature) for f in self.features], dtype=bool)
        return is_number, self._stack([feature.average for feature in self.features])

    @cached_property
    def _number_effects(self) -> tuple[np.ndarray, np.ndarray]:
        slopes = self._stack([feature.coef for feature in self.numbers])
        return slopes, self._stack([feature.missing for feature in self.numbers])

    @cached_property
    def _level_effects(self) -> tuple[np.ndarray, np.ndarray]:
        """Every column's effects in one array, and where each column's first level lies in it.

        The entry before the first level, which the code UNSEEN reaches, is the column's average.
        """
        effects = [effect for f in self.categories for effect in (f.average, *f.effects)]
        sizes = np.array([len(f.effects) for f in self.categories], dtype=np.intp)
        return self._stack(effects), (sizes + 1).cumsum() - sizes

    def _stack(self, effects: list[np.ndarray]) -> np.ndarray:
        return np.array(effects).reshape(-1, len(self.intercept))


def tally(counts: Sequence[tuple[Feature, int]]) -> str:
    return ", ".join(f'{count:,} in "{feature.column.name}"' for feature, count in counts)
