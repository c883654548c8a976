"""What a step may cost: the precision of its passes, and the upkeep of its Hessian.

A fit starts thrifty, with float32 and a Hessian from a sample of rows that is used again and
again. Whenever that fails to make good progress it takes more rows, and in the end float64.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from logitpath.solver.newton.curvature import Matrix, Products, Root, matrix_is_cheaper
from logitpath.solver.newton.objective import Objective, Point
from logitpath.solver.newton.views import View

ROWS_PER_COLUMN = 50  # in a sampled Hessian, at first
FINISHING_ROWS = 6  # times as many for a single fit, which wants many more digits than a path
LARGEST_SAMPLE = 0.7  # of the rows; beyond it, picking them costs more than it saves
CHEAP_HESSIAN = 2e6  # multiplications, which take no longer than the rest of a step
# A Hessian is out of date once the loss has changed by this share.
CHEAP_LIFE, DEAR_LIFE, BLOCK_LIFE = 1e-4, 0.2, 0.15
NEARBY = 1e-3  # a change in the loss too small to explain why a Hessian serves badly


class Precision(IntEnum):
    ROUGH = 0  # float32
    POLISHING = 1  # gradients in float64
    FULL = 2  # and Hessians too, from all the rows
    # Far rows can tie two coefficients together so stiffly that a matrix rounds away what the
    # other rows say of them. Its square root has twice the range.
    DEEP = 3


class Resolution(NamedTuple):
    """The least that a precision can tell from rounding."""

    damping: float  # curvature, as a share of the Hessian's diagonal
    spread: float  # a column's variance among the rows with curvature, over its mean square
    step: float  # for a change in the gradient to be learnt from


RESOLUTIONS = {
    Precision.ROUGH: Resolution(damping=1e-6, spread=1e-3, step=1e-4),
    Precision.POLISHING: Resolution(damping=1e-6, spread=1e-3, step=1e-11),
    Precision.FULL: Resolution(damping=1e-13, spread=1e-5, step=1e-11),
    Precision.DEEP: Resolution(damping=1e-26, spread=1e-5, step=1e-11),
}


@dataclass
class Effort:
    """It only grows, and is handed on from one C and one set of columns to the next."""

    precision: Precision = Precision.ROUGH
    rows_per_column: int = ROWS_PER_COLUMN
    products_per_step: float = 6  # a guess, until the Hessian is used without being formed
    flattest: float = 1.0  # as conjugate gradients last found it
    recentrings_left: int = 20  # curvature that sits on a single row would ask for ever

    @classmethod
    def first(cls, objective: Objective) -> "Effort":
        return cls(Precision.FULL if objective.is_small else Precision.ROUGH)

    @property
    def resolution(self) -> Resolution:
        return RESOLUTIONS[self.precision]

    def view(self, objective: Objective) -> View:
        """For gradients."""
        if self.precision is Precision.POLISHING:
            return objective.exact
        return objective.centred if self.precision >= Precision.FULL else objective.rough


class Hessian:
    """The curvature in use, and the point at which it was built."""

    def __init__(
        self, objective: Objective, point: Point, effort: Effort, earlier: "Hessian | None"
    ) -> None:
        self.objective, self.built_at = objective, point
        self.blocks_loss: float = point.loss  # when the blocks that precondition products were made
        full = effort.precision >= Precision.FULL
        view = objective.centred if full else objective.rough
        share = effort.rows_per_column * (objective.width + 10) / objective.summary.n_rows
        share = 1 if share > LARGEST_SAMPLE or full else share
        self.curvature: Matrix | Products
        if not objective.has_whole_hessian or matrix_is_cheaper(
            objective, point.beta, share, effort.products_per_step
        ):
            kind = Root if effort.precision is Precision.DEEP else Matrix
            self.curvature = kind(objective, view, point.beta, share)
        else:
            share, blocks = 1, None
            if (
                earlier
                and isinstance(earlier.curvature, Products)
                and abs(earlier.blocks_loss - point.loss) < BLOCK_LIFE * point.loss
            ):
                blocks, self.blocks_loss = earlier.curvature.blocks, earlier.blocks_loss
            self.curvature = Products(objective, view, point.beta, blocks)
        self.of_all_rows = share == 1
        self.is_cheap = objective.summary.n_rows * len(point.beta) ** 2 < CHEAP_HESSIAN

    def is_exact_at(self, point: Point) -> bool:
        return self.of_all_rows and self.built_at is point and self.objective.has_whole_hessian

    def is_stale_at(self, point: Point) -> bool:
        if isinstance(self.curvature, Products | Root):
            return self.built_at is not point
        life = CHEAP_LIFE if self.is_cheap else DEAR_LIFE
        return abs(self.built_at.loss - point.loss) > life * point.loss

    def was_built_near(self, point: Point) -> bool:
        return abs(self.built_at.loss - point.loss) < NEARBY * point.loss

    def off_centre(self, ridge: np.ndarray, least_spread: float) -> np.ndarray | None:
        """How far to move the centres, in units, of columns that all but repeat the intercept.

        That befalls a column once the rows that set its mean, such as an outlier, are fitted so
        well that they have no curvature: the rest then lie close together, far from the centre.
        """
        p, moments = self.objective.width, self.curvature.moments()
        mean = moments[:p] / (moments[p:].sum() or 1)
        squares = self.objective.by_row(self.curvature.diagonal + ridge)[:, :p].sum(axis=0)
        off = mean * moments[:p] > (1 - least_spread) * squares
        return mean * off if off.any() else None
