"""The fitted model: columns, terms, coefficients and a family. Raw rows in, probabilities out."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitpath.columns.column import Column
from logitpath.columns.inputs import Inputs, Reader
from logitpath.model.oddities import Oddities, Ranges
from logitpath.model.one_row import OneRow, compiled
from logitpath.solver.families import Family
from logitpath.terms.basis import Basis
from logitpath.terms.expression import Expression
from logitpath.terms.term import Term

if TYPE_CHECKING:
    import pandas as pd

    from logitpath.rows.block import Rows

AVERAGE = "(average)"
SCORE = "(score)"  # among the spreads
# An infinite score, from a stand-in such as -1.8e308, would give NaN for a probability.
HUGE = 1e300
MOST_COMPILED = 200  # terms times scores; with more, NumPy is the quicker even for one row


class Spread(NamedTuple):
    """How the training rows' weight lay over one column, to measure drift against."""

    edges: list[float]  # between a number's bins; a value on an edge belongs to the bin above
    shares: list[float]  # a number's bins, then its gaps; or unnamed levels, then each level
    range: list[float]  # just beyond a number's least and greatest values; or empty


class Part(NamedTuple):
    """One term of a model."""

    term: Term
    coef: np.ndarray  # (k, the term's coefficients)
    average: np.ndarray  # (k,): what it adds to the average training row


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`rows` is a frame, one row as a dict, a list of such dicts, or a dict of columns."""

    target: Column  # How labels are read, for scoring a file that has them.
    classes: list[str]  # With two classes, the positive one is last.
    family: Family
    basis: Basis
    coef: np.ndarray  # (k, p), in the user's units
    intercept: np.ndarray
    averages: np.ndarray  # (terms, k)
    threshold: float | None = None  # None: the likeliest class is predicted.
    weight: str | None = None
    spreads: dict[str, Spread] = field(default_factory=dict)
    made_by: str | None = None  # the user's stage that wrote the columns, if they are not raw
    encoding: str | None = None  # of the training file, to settle that of a short one
    # As under `prepare`, so that validation treats new rows as training treated its own.
    weight_kind: str | None = None
    trials: str | None = None
    group: str | None = None
    time: str | None = None

    @property
    def inputs_note(self) -> str:
        """What an export must say if the columns are not the raw table's; on one line."""
        name = " ".join((self.made_by or "").split())
        return name and f'The inputs are the output of the stage "{name}", not the raw table.'

    def predict_proba(self, rows: Any) -> np.ndarray:
        """(n, classes), in the order of `classes`."""
        return self.family.probabilities(self._scores_of(self.read(rows)))

    def predict(self, rows: Any) -> np.ndarray:
        """(n,) labels, as text."""
        return np.array(self.classes, dtype=object)[self.decide(self.predict_proba(rows))]

    def decision_function(self, rows: Any) -> np.ndarray:
        """The positive class's log-odds (n,), or else (n, scores): see `score_names`."""
        scores = self._scores_of(self.read(rows))
        return scores[:, 0] if self.binary else scores

    def explain(self, rows: Any) -> "pd.DataFrame":
        """The average training row's log-odds, and how far each column moves this row from it.

        Each row adds up to `decision_function`. With more than two classes the frame's columns
        have two levels, so that `explain(rows)[name]` explains the score of that class.
        """
        import pandas as pd

        moves, average = self.contributions(self.read(rows)), self.average
        table = np.empty((len(moves), len(average), 1 + len(self.terms)))
        table[:, :, 0], table[:, :, 1:] = average, moves.transpose(0, 2, 1)
        names = [AVERAGE, *(term.label for term in self.terms)]
        return pd.DataFrame(
            table.reshape(len(table), len(average) * len(names)),
            index=rows.index if isinstance(rows, pd.DataFrame) else None,
            columns=names if self.binary else pd.MultiIndex.from_product([self.score_names, names]),
        )

    def __repr__(self) -> str:
        return f"<Model of {self.target.name!r} {self.classes} from {len(self.columns)} columns>"

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def columns(self) -> list[str]:
        """The columns that new rows need."""
        return [column.name for column in self.basis.columns]

    @property
    def terms(self) -> list[Term]:
        return self.basis.terms

    @property
    def probability_names(self) -> list[str]:
        """The names under which every route gives the last so many columns of `predict_proba`."""
        return ["probability"] if self.binary else [f"probability_{c}" for c in self.classes]

    @property
    def score_names(self) -> list[str]:
        """With more than two classes, what each score is of."""
        return self.classes if self.family.redundant else self.intercept_names

    @property
    def intercept_names(self) -> list[str]:
        """Of one equation. Ordered classes have one between each two."""
        if self.family.n_intercepts == 1:
            return ["(intercept)"]
        return [f"{low}|{high}" for low, high in pairwise(self.classes)]

    @cached_property
    def numbers(self) -> list[Column]:
        return [column for column in self.basis.columns if column.kind == "number"]

    @cached_property
    def categories(self) -> list[Column]:
        return [column for column in self.basis.columns if column.kind == "category"]

    @cached_property
    def ranges(self) -> Ranges:
        spreads = (self.spreads.get(column.name) for column in self.numbers)
        return Ranges([spread.range if spread else [] for spread in spreads])

    @cached_property
    def average(self) -> np.ndarray:
        """The mean scores of the training rows."""
        return self.intercept + self.averages.sum(axis=0)

    def parts(self) -> Iterator[Part]:
        starts = self.basis.starts
        for at, term in enumerate(self.terms):
            yield Part(term, self.coef[:, starts[at] : starts[at + 1]], self.averages[at])

    def effects(self, k: int) -> list[Expression]:
        """What each term adds to one score: all that an export needs."""
        return [term.effect(coef[k].tolist(), average[k]) for term, coef, average in self.parts()]

    def with_parts(self, columns: list[Column], parts: Sequence[Part]) -> "Model":
        k = len(self.coef)
        return replace(
            self,
            basis=Basis(columns, [part.term for part in parts]),
            coef=np.hstack([np.empty((k, 0)), *(part.coef for part in parts)]),
            averages=np.array([part.average for part in parts]).reshape(-1, k),
        )

    def read(self, rows: Any) -> Inputs:
        inputs = self._reader.read(rows)
        if Oddities.among(inputs, self.ranges):
            for each in Oddities.of(inputs, self.ranges).warnings(self.numbers, self.categories):
                warnings.warn(each, stacklevel=3)
        return inputs

    def scores(self, rows: "Inputs | Rows") -> np.ndarray:
        """(n, scores), of rows that are already read."""
        added = self.basis.added(rows, self._effects)
        return np.minimum(np.maximum(added, -HUGE), HUGE) + self.intercept

    def class_scores(self, rows: "Inputs | Rows") -> np.ndarray:
        """What the metrics take: (n, 1) log-odds of two classes, or else each class's logit."""
        scores = self.scores(rows)
        return self.family.log_probabilities(scores) if self.family.n_intercepts > 1 else scores

    def added_by_term(self, rows: "Inputs | Rows") -> np.ndarray:
        """(n, terms, k)."""
        return self.basis.added_by_term(rows, self._effects)

    def contributions(self, rows: "Inputs | Rows") -> np.ndarray:
        """(n, terms, k): what each term adds to the score, beyond its training average."""
        added = self.added_by_term(rows)
        added -= self.averages
        return added

    def one_score(self, scores: np.ndarray) -> np.ndarray:
        """(n,), whose drift is watched: the log-odds, or the likeliest class's log-probability."""
        one = scores[:, 0] if len(self.coef) == 1 else self.family.log_probabilities(scores).max(1)
        return one.round(8)  # Equal rows may differ in their last digits.

    def decide(self, shares: np.ndarray) -> np.ndarray:
        """Each row's predicted class, by its position, from probabilities (n, classes)."""
        if self.threshold is None:
            return shares.argmax(axis=1)
        return (shares[:, 1] >= self.threshold).astype(np.intp)

    def _scores_of(self, inputs: Inputs) -> np.ndarray:
        if len(inputs.codes) != 1 or self.averages.size > MOST_COMPILED or self.basis.offset:
            return self.scores(inputs)
        added = self._one_row(inputs.numbers[0].tolist(), inputs.codes[0].tolist())
        return np.array([[min(max(each, -HUGE), HUGE) for each in added]]) + self.intercept

    @cached_property
    def _one_row(self) -> OneRow:
        effects = [self.effects(k) for k in range(self.family.k)]
        return compiled(effects, self.numbers, self.categories)

    def __getstate__(self) -> dict[str, Any]:
        return {
            key: value for key, value in vars(self).items() if key not in ("_one_row", "_reader")
        }

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.numbers, self.categories)

    @cached_property
    def _effects(self) -> np.ndarray:
        return self.basis.effects(self.coef, self.averages)
