"""Fit terms together, each shrunk as far as the marginal likelihood says, with no held-out rows.

Around the present fit the loss is a quadratic with Hessian H and linear part b. Under a prior
covariance K the best coefficients are Kα, where α = (I + HK)⁻¹b. K is a sum of parts. One part P
charges αᵀPα for its share of the coefficients, and uses up tr(P(I + HK)⁻¹H) degrees of freedom.
Its variance is next multiplied by the first over the second (MacKay's rule, or Fellner and
Schall's). `joint` solves for many small terms at once, and `surface` for one pair.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array, hstack

from logitpath.columns.column import Column
from logitpath.rows.block import Rows
from logitpath.solver.design import Design
from logitpath.solver.families import Family
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.term import Term

SETTLED = 0.05  # a change in the summed loss
HALVINGS = 16  # of a step that overshot


class Member:
    """One term in the fit."""

    def __init__(self, term: Term, columns: list[Column], rows: Rows, k: int) -> None:
        self.term, self.design = term, _design(term, columns, rows)
        self.shares = rows.weight @ self.design / rows.weight.sum()
        self.coef, self.alpha = np.zeros((2, k, len(self.shares)))


class Batch(ABC):
    """Terms that are solved for together."""

    overshot = False  # in its last step

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self.design = hstack([member.design for member in members], format="csr")
        ends = [0, *accumulate(len(member.shares) for member in members)]
        self.spans = [slice(*both) for both in pairwise(ends)]

    @abstractmethod
    def solved(
        self, block: Design, fit: "Additive", beta: np.ndarray, gradient: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The best `beta` of the quadratic, and its degrees of freedom. The variances move on."""


@dataclass
class Additive:
    """Batches take turns, so that time grows only as the number of terms does."""

    family: Family
    label: np.ndarray
    weight: np.ndarray
    added: np.ndarray  # (k, n): the offset, and all that the terms add
    intercept: np.ndarray

    def fit(self, batch: Batch, steps: int) -> None:
        family, width = self.family, batch.design.shape[1]
        beta = np.hstack([*(m.coef for m in batch.members), self.intercept.reshape(family.k, -1)])
        block = self._block(batch.design)
        others = self.added - block.times(beta[:, :width])

        def loss_at(beta: np.ndarray) -> tuple[float, np.ndarray]:
            """With its gradient. It moves the fit there."""
            self.added = others + block.times(beta[:, :width])
            self.intercept = beta[:, width:].ravel()
            if not family.allows(self.intercept):
                return np.inf, beta
            losses, residuals = family.cross_entropy(self.scores, self.label)
            return losses @ self.weight, family.gradient(block, residuals * self.weight)

        loss, gradient = loss_at(beta)
        for _ in range(steps):
            best, freedom = batch.solved(block, self, beta, gradient)
            # More shrinkage may raise the loss a little; an overshoot raises it a lot.
            found = loss_at(best)
            batch.overshot = found[0] > loss + freedom + 1
            if batch.overshot:
                # Its direction is still of use, so go back along it to about the least loss.
                tries = [beta + (best - beta) / 2**times for times in range(1, HALVINGS)]
                best = min(tries, key=lambda each: loss_at(each)[0])
                found = loss_at(best)
            beta, change, (loss, gradient) = best, abs(found[0] - loss), found
            if change < SETTLED:
                break
        for member, span in zip(batch.members, batch.spans, strict=True):
            member.coef = beta[:, span]

    @property
    def scores(self) -> np.ndarray:
        return self.added + self.intercept[:, None]

    def slopes(self) -> np.ndarray:
        """(k, n): the first derivative of each row's loss, in what the terms add."""
        residuals = self.family.cross_entropy(self.scores, self.label)[1] * self.weight
        return residuals.reshape(self.family.k, -1, len(self.label)).sum(axis=1)

    def curvatures(self) -> np.ndarray:
        """(k, n): the second."""
        return self.family.curvatures(self.family.shares(self._block(None), self.scores))

    def _block(self, design: csr_array | None) -> Design:
        return Design(np.empty((len(self.label), 0)), design, self.label, self.weight)


def _design(term: Term, columns: list[Column], rows: Rows) -> csr_array:
    """A few entries a row, however many knots or bands the term has."""
    basis = Basis(columns, [replace(term, mean=[0.0] * len(term.names()))])
    if term.std and not term.sparse and not isinstance(term, Levels):
        return csr_array(basis.design(rows)[0] - term.mean)  # A date, say, is far from 0.
    return basis.sparse_design(rows)
