"""A score in points: each term's log-odds, rescaled and rounded, so that a card adds up exactly."""

import math
from dataclasses import dataclass

import numpy as np

from logitpath.columns.inputs import Inputs
from logitpath.errors import UserError, nearest
from logitpath.model.model import Model

# Even where one of these is the event, it is not the risk.
GOOD = {"good", "好", "approved", "accepted", "paid", "repaid", "fully paid", "survived"}


@dataclass(frozen=True)
class PointScale:
    """`base_score` points mean odds of `base_odds` to 1, and `pdo` more points double them."""

    base_score: float = 600
    base_odds: float = 50
    pdo: float = 20
    odds_of: str | None = None  # None: against the event, so that more points mean less risk.
    decimals: int = 0

    def __post_init__(self) -> None:
        if not (0 < self.base_odds < math.inf and 0 < self.pdo < math.inf):
            raise UserError("The base odds and the points to double the odds must be above 0.")
        if not math.isfinite(self.base_score):
            raise UserError("The base score must be a finite number.")
        if not 0 <= self.decimals <= 15:
            raise UserError("The number of decimals must be from 0 to 15.")

    def favoured(self, model: Model) -> str | None:
        """The class whose odds the points give. None where each class has its own points."""
        ends = model.classes[0], model.classes[-1]
        if model.family.k > 1:
            if self.odds_of is not None:
                raise UserError("Each of these classes has its own points: leave out --odds-of.")
            return None
        if self.odds_of is None:
            return ends[ends[1].lower() in GOOD]
        if self.odds_of not in ends:
            hint = nearest(self.odds_of, ends)
            raise UserError(f'--odds-of must be "{ends[0]}" or "{ends[1]}".{hint}')
        return self.odds_of

    def names(self, model: Model) -> list[str]:
        return ["points"] if model.family.k == 1 else [f"points_{c}" for c in model.classes]

    @property
    def unit(self) -> int:
        """Sums are of whole steps, this many to a point."""
        return 10**self.decimals

    def factor(self, model: Model) -> float:
        """From log-odds to steps."""
        sign = -1 if self.favoured(model) == model.classes[0] else 1
        return sign * self.pdo / math.log(2) * self.unit

    def steps(self, model: Model, log_odds: np.ndarray) -> np.ndarray:
        return np.floor(self.factor(model) * log_odds + 0.5)

    def base(self, model: Model) -> np.ndarray:
        """(k,), in steps."""
        start, intercept, factor = self.base_score, model.intercept, self.factor(model)
        if model.family.k == 1:
            start -= self.pdo * math.log2(self.base_odds)
            intercept = intercept[:1] if factor < 0 else intercept[-1:]
        return self.steps(model, intercept + start * self.unit / factor)

    def points(self, model: Model, inputs: Inputs) -> np.ndarray:
        """(n, k)."""
        by_term = self.steps(model, model.added_by_term(inputs))
        return (self.base(model) + by_term.sum(axis=1)) / self.unit
