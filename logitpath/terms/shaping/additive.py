"""Fit terms together, each shrunk as far as the marginal likelihood says, with no held-out rows.

Around the present fit the loss is a quadratic with Hessian H and linear part b. Under a prior
covariance K the best coefficients are Kα, where α = (I + HK)⁻¹b. A part of the prior with factor F
and variance v then has u = vFᵀα, which uses up v·tr(Fᵀ(I + HK)⁻¹HF) degrees of freedom, and its
next variance is |u|² over those (MacKay's rule, or Fellner and Schall's). Parts of one name are
drawn toward a common variance, which steadies small tables.
"""

from collections import defaultdict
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
from logitpath.terms.shaping.priors import parts_of
from logitpath.terms.term import Term

FIRST_VARIANCE = {"line": 0.1, "bend": 0.03, "levels": 0.2, "gaps": 0.5, "broad": 0.03}
OTHER_VARIANCE = 0.003
LEAST_SHARE = 0.003  # of its first variance: where the fall of a needless part stops
MOST_VARIANCE = 3.0  # where separated classes would drive it up without end
INTERCEPT_VARIANCE = 1e4
POOLING = 2.0  # the common variance counts as so many degrees of freedom
STEP_POOLING = 2.0  # and a curve's steps as so many for each step, so that one may be large
ATOM = 0.8  # of the weight behind a knot: with so much right on it, that value may stand out
STALE = 0.08  # the mean change in the root of a row's curvature
SETTLED = 0.05  # a change in the summed loss


class Member:
    """One term in the fit. Given `penalties`, it keeps them."""

    def __init__(
        self, term: Term, columns: list[Column], rows: Rows, k: int, penalties: np.ndarray | None
    ) -> None:
        self.term, self.design = term, _design(term, columns, rows)
        weights = rows.weight / rows.weight.sum()
        self.shares, self.tuned = weights @ self.design, penalties is None
        if penalties is None:
            atoms = weights @ (self.design > 1 - 1e-9) >= ATOM * self.shares
            self.parts = parts_of(term, self.shares, atoms)
            self.variances = {name: FIRST_VARIANCE.get(name, OTHER_VARIANCE) for name in self.parts}
        else:
            self.parts, self.variances = {"fixed": np.diag(1 / penalties)}, {"fixed": 1.0}
        self.stretch = {name: np.ones(factor.shape[1]) for name, factor in self.parts.items()}
        self.coef, self.alpha = np.zeros((2, k, len(self.shares)))

    @property
    def covariance(self) -> np.ndarray:
        scaled = [f * np.sqrt(self.variances[n] * self.stretch[n]) for n, f in self.parts.items()]
        return (whole := np.hstack(scaled)) @ whole.T

    def use(self, name: str, left: np.ndarray) -> tuple[float, float]:
        """One part's |u|² over its variance, and its degrees of freedom."""
        factor, variance = self.parts[name], self.variances[name] * self.stretch[name]
        squares = variance * ((self.alpha @ factor) ** 2).sum(axis=0)
        freedom = np.maximum(variance * (left @ factor * factor).sum(axis=0), 0)
        if name == "steps":
            stretched = STEP_POOLING + squares * self.stretch[name]
            self.stretch[name] = stretched / (STEP_POOLING + freedom)
        return squares.sum(), freedom.sum()


class Batch:
    """Terms that are solved for together."""

    def __init__(self, members: list[Member]) -> None:
        self.members = members
        self.design = hstack([member.design for member in members], format="csr")
        ends = [0, *accumulate(len(member.shares) for member in members)]
        self.spans = [slice(*both) for both in pairwise(ends)]
        self._shares: np.ndarray | None = None

    def hessian(self, block: Design, family: Family, shares: np.ndarray) -> np.ndarray:
        """By far the dearest step, so the last one serves until the rows' curvatures have moved."""
        if self._shares is None or np.abs(shares - self._shares).sum() > STALE * shares.sum():
            self._shares, self._hessian = shares, family.hessian(block, shares)
        return self._hessian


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
        block = Design(np.empty((len(self.label), 0)), batch.design, self.label, self.weight)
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
            H = batch.hessian(block, family, family.shares(block, self.scores))
            best, freedom = _solved(batch, H, H @ beta.ravel() - gradient.ravel(), beta.shape)
            # More shrinkage may raise the loss a little; an overshoot raises it a lot.
            while (found := loss_at(best))[0] > loss + freedom + 1:
                best = (best + beta) / 2
            beta, change, (loss, gradient) = best, abs(found[0] - loss), found
            if change < SETTLED:
                break
        for member, span in zip(batch.members, batch.spans, strict=True):
            member.coef = beta[:, span]

    @property
    def scores(self) -> np.ndarray:
        return self.added + self.intercept[:, None]

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and second of each row's loss, in what the terms add: both (k, n)."""
        z = self.scores
        residuals = self.family.cross_entropy(z, self.label)[1] * self.weight
        block = Design(np.empty((len(self.label), 0)), None, self.label, self.weight)
        slopes = residuals.reshape(self.family.k, -1, len(self.label)).sum(axis=1)
        return slopes, self.family.curvatures(self.family.shares(block, z))


def _solved(
    batch: Batch, H: np.ndarray, b: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, float]:
    """The best coefficients and their degrees of freedom. The variances then move on."""
    members, spans = batch.members, batch.spans
    covariances = [member.covariance for member in members]

    def times_prior(matrix: np.ndarray) -> np.ndarray:
        rows = matrix.reshape(-1, shape[1])
        product = rows * INTERCEPT_VARIANCE
        for span, covariance in zip(spans, covariances, strict=True):
            product[:, span] = rows[:, span] @ covariance
        return product.reshape(matrix.shape)

    found = np.linalg.solve(np.eye(len(H)) + times_prior(H), np.column_stack([H, b]))
    alpha, left = (
        found[:, -1].reshape(shape),
        np.einsum("aiaj->ij", found[:, :-1].reshape(shape * 2)),
    )
    uses = defaultdict(list)
    for member, span in zip(members, spans, strict=True):
        member.alpha = alpha[:, span]
        for name in member.parts if member.tuned else ():
            uses[name].append((member, *member.use(name, left[span, span])))
    for name, used in uses.items():
        alike, squares, freedom = (np.array(each) for each in zip(*used, strict=True))
        variances = np.array([member.variances[name] for member in alike])
        common = (squares.sum() + 1e-9) / (freedom.sum() + 1e-9) / np.mean(1 / variances)
        variances = (POOLING * common + squares * variances) / (POOLING + freedom)
        least = LEAST_SHARE * FIRST_VARIANCE.get(name, OTHER_VARIANCE)
        for member, variance in zip(alike, variances, strict=True):
            member.variances[name] = min(max(variance, least), MOST_VARIANCE)
    return times_prior(alpha), sum(each[2] for used in uses.values() for each in used)


def _design(term: Term, columns: list[Column], rows: Rows) -> csr_array:
    """A few entries a row, however many knots or bands the term has."""
    basis = Basis(columns, [replace(term, mean=[0.0] * len(term.names()))])
    if term.std and not term.sparse and not isinstance(term, Levels):
        return csr_array(basis.design(rows)[0] - term.mean)  # A date, say, is far from 0.
    return basis.sparse_design(rows)
