"""Pose typed rows as the solver's problem: their design, their weights and what is penalised."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import spelt_as_in
from logitpath.errors import UserError, nearest
from logitpath.params.settings import Params
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.solver import fit as solver
from logitpath.solver import loss
from logitpath.solver.design import Design, Problem
from logitpath.solver.fit import Fit
from logitpath.terms.basis import Basis


@dataclass(frozen=True)
class Posed:
    basis: Basis
    problem: Problem
    class_weights: np.ndarray | None
    prior_shift: np.ndarray  # of the intercept; roughly undoes the class weights, whatever the fit
    weight: float  # of all the rows

    @classmethod
    def of(cls, basis: Basis, schema: Schema, rows: Blocks[Rows], params: Params) -> "Posed":
        n_classes = len(schema.classes)
        totals = rows.sum(Rows.class_totals, n_classes)
        class_weights, shift = None, np.zeros(n_classes)
        if params.train.class_weight == "balanced":
            share = np.count_nonzero(totals) * totals / totals.sum()
            class_weights = 1 / np.where(totals > 0, share, 1)
            # Weighting a class by c multiplies its odds by c: the prior correction.
            shift = np.log(class_weights).mean() - np.log(class_weights)
        scale = basis.penalties(params.scale.method == "standard")
        if params.train.unpenalized:
            scale[named_coefficients(params.train.unpenalized, basis)] = 0
        problem = Problem(
            rows.map(design_of, basis, class_weights),
            n_classes,
            scale,
            bounds=trend_bounds(basis, params, n_classes),
            ordered=params.train.ordered,
        )
        shift = shift if problem.family.redundant else np.diff(shift)
        return cls(basis, problem, class_weights, shift, totals.sum())

    def shift_for(self, fit: Fit) -> np.ndarray:
        """What to add to the intercept, so that mean probabilities are the real class shares."""
        if self.class_weights is None:
            return self.prior_shift
        scored = self.problem.rows.map(_unweighted_scores, fit, self.class_weights).kept()
        return solver.fit(Problem(scored, self.problem.n_classes, np.empty(0)), np.inf, 0).intercept


def trend_bounds(
    basis: Basis, params: Params, n_classes: int
) -> tuple[np.ndarray, np.ndarray] | None:
    if not any("trend" in own for own in params.scale.terms.values()):
        return None
    if n_classes > 2 and not params.train.ordered:
        raise UserError(
            f"A trend needs two classes or ordered ones, and there are {n_classes}. Take it out "
            "of scale.terms, or set train.ordered to true."
        )
    bounds = np.outer([-np.inf, np.inf], np.ones(len(basis.mean)))
    for at, term in enumerate(basis.terms):
        if trend := params.scale.of(term.label).get("trend"):
            bounds[:, slice(*basis.starts[at : at + 2])] = term.bounds(trend)
    return bounds[0], bounds[1]


def design_of(rows: Rows, basis: Basis, class_weights: np.ndarray | None = None) -> Design:
    weight = rows.weight if class_weights is None else rows.weight * class_weights[rows.label]
    return Design(*basis.design(rows), rows.label, weight, basis.offsets(rows))


def named_coefficients(names: Sequence[str], basis: Basis) -> np.ndarray:
    """A mask of the coefficients that have one of these names, or belong to a term that has."""
    labels = [basis.terms[term].label for term in basis.term_of]
    wanted = set(spelt_as_in({*labels, *basis.names}, names))
    return np.array(
        [bool(wanted & {*both}) for both in zip(labels, basis.names, strict=True)], bool
    )


def check_unpenalized(names: Sequence[str], basis: Basis) -> None:
    known = {*(term.label for term in basis.terms), *basis.names} if names else set()
    for name in spelt_as_in(known, names):
        if name not in known:
            raise UserError(
                f'train.unpenalized names "{name}", which is not a column or term of the model.'
                + nearest(name, sorted(known))
            )


def _unweighted_scores(block: Design, fit: Fit, class_weights: np.ndarray) -> Design:
    weight = block.weight / class_weights[block.label]
    scores = loss.scores(block, fit.coef, fit.intercept)
    return Design(block.dense[:, :0], None, block.label, weight, scores)
