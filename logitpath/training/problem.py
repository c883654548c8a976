"""Pose typed rows as the solver's problem: their terms, their weights and what is penalised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitpath.blocks import Blocks
from logitpath.errors import UserError, nearest
from logitpath.params.settings import Train
from logitpath.rows.block import Rows
from logitpath.solver import fit as solver
from logitpath.solver import loss
from logitpath.solver.design import Design, Problem
from logitpath.solver.fit import Fit
from logitpath.terms.encoding import Encoding


@dataclass(frozen=True)
class Posed:
    """The same for all the training rows as for those of one fold."""

    encoding: Encoding
    problem: Problem
    class_weights: np.ndarray | None
    offset: np.ndarray  # roughly undoes the class weights, whatever the fit

    @classmethod
    def of(cls, encoding: Encoding, rows: Blocks[Rows], n_classes: int, settings: Train) -> "Posed":
        class_weights, offset = None, np.zeros(n_classes)
        if settings.class_weight == "balanced":
            totals = rows.sum(_class_totals, n_classes)
            share = np.count_nonzero(totals) * totals / totals.sum()
            class_weights = 1 / np.where(totals > 0, share, 1)
            # Weighting a class by c multiplies its odds by c: the prior correction.
            offset = np.log(class_weights).mean() - np.log(class_weights)
        problem = make_problem(encoding, rows, n_classes, class_weights, settings.unpenalized)
        return cls(encoding, problem, class_weights, np.diff(offset) if n_classes == 2 else offset)

    def offset_for(self, fit: Fit) -> np.ndarray:
        """What to add to the intercept, so that mean probabilities are the real class shares."""
        if self.class_weights is None:
            return self.offset
        scored = self.problem.rows.map(_unweighted_scores, fit, self.class_weights).kept()
        return solver.fit(Problem(scored, self.problem.n_classes, np.empty(0)), np.inf, 0).intercept


def make_problem(
    encoding: Encoding,
    rows: Blocks[Rows],
    n_classes: int,
    class_weights: np.ndarray | None = None,
    unpenalized: Sequence[str] = (),
) -> Problem:
    free = [term.name in unpenalized or term.column in unpenalized for term in encoding.terms]
    scale = np.where(free, 0.0, encoding.scale)
    return Problem(rows.map(_design, encoding, class_weights), n_classes, scale)


def check_unpenalized(names: Sequence[str], encoding: Encoding) -> None:
    known = [rule.column.name for rule in encoding.rules] + [term.name for term in encoding.terms]
    for name in names:
        if name not in known:
            raise UserError(
                f'train.unpenalized names "{name}", which is not a column or term of the model.'
                + nearest(name, known)
            )


def _unweighted_scores(block: Design, fit: Fit, class_weights: np.ndarray) -> Design:
    weight = block.weight / class_weights[block.label]
    scores = loss.scores(block, fit.coef, fit.intercept)
    return Design(block.dense[:, :0], None, block.label, weight, scores)


def _class_totals(rows: Rows, n_classes: int) -> np.ndarray:
    return np.bincount(rows.label, rows.weight, n_classes).astype(float)


def _design(rows: Rows, encoding: Encoding, class_weights: np.ndarray | None) -> Design:
    weight = rows.weight if class_weights is None else rows.weight * class_weights[rows.label]
    return Design(*encoding.encode(rows), rows.label, weight)
