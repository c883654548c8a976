"""Many small terms in one linear system, so that columns which move together are told apart.

Parts of one name are drawn toward a common variance, which steadies small tables.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from logitpath.columns.column import Column
from logitpath.rows.block import Rows
from logitpath.solver.design import Design
from logitpath.terms.shaping.additive import Additive, Batch, Member
from logitpath.terms.shaping.priors import FIRST_VARIANCES, bounded, parts_of
from logitpath.terms.term import Term

BATCH = 450  # coefficients that are solved for together
INTERCEPT_VARIANCE = 1e4
POOLING = 6.0  # the common variance counts as so many degrees of freedom
STEP_POOLING = 2.0  # and a curve's steps as so many for each step, so that one may be large
# Degrees of freedom that are counted against a part, so that it must earn its place.
DOUBT = {"bend": 0.5, "steps": 0.25, "spikes": 0.25}
ATOM = 0.8  # of the weight behind a knot: with so much right on it, that value may stand out
STALE = 0.08  # the mean change in the root of a row's curvature


class Small(Member):
    """A member whose prior is held whole. Given `penalties`, it keeps them."""

    def __init__(
        self, term: Term, columns: list[Column], rows: Rows, k: int, penalties: np.ndarray | None
    ) -> None:
        super().__init__(term, columns, rows, k)
        self.tuned = penalties is None
        if penalties is None:
            on_knots = rows.weight @ (self.design > 1 - 1e-9) / rows.weight.sum()
            self.parts = parts_of(term, self.shares, on_knots >= ATOM * self.shares)
            self.variances = {name: FIRST_VARIANCES[name] for name in self.parts}
        else:
            self.parts, self.variances = {"fixed": np.diag(1 / penalties)}, {"fixed": 1.0}
        self.stretch = {name: np.ones(factor.shape[1]) for name, factor in self.parts.items()}

    @property
    def covariance(self) -> np.ndarray:
        scaled = [f * np.sqrt(self.variances[n] * self.stretch[n]) for n, f in self.parts.items()]
        return (whole := np.hstack(scaled)) @ whole.T

    def use(self, name: str, left: np.ndarray) -> tuple[float, float]:
        """One part's charge and its degrees of freedom. `left` is (I + HK)⁻¹H."""
        factor, variance = self.parts[name], self.variances[name] * self.stretch[name]
        charges = variance * ((self.alpha @ factor) ** 2).sum(axis=0)
        freedom = np.maximum(variance * (left @ factor * factor).sum(axis=0), 0)
        if name == "steps":
            stretched = STEP_POOLING + charges * self.stretch[name]
            self.stretch[name] = stretched / (STEP_POOLING + freedom)
        return charges.sum(), freedom.sum()


class Joint(Batch):
    members: list[Small]
    _shares: np.ndarray | None = None

    @classmethod
    def batches(cls, members: list[Small]) -> Iterator["Joint"]:
        """Runs of about equal size."""
        ends = np.cumsum([member.coef.size for member in members])
        count = -(-ends[-1] // BATCH) if members else 0
        which = (ends - 1) * count // ends[-1:]
        for at in np.unique(which):
            yield cls([member for member, own in zip(members, which, strict=True) if own == at])

    def solved(
        self, block: Design, fit: Additive, beta: np.ndarray, gradient: np.ndarray
    ) -> tuple[np.ndarray, float]:
        covariances = [member.covariance for member in self.members]

        def times_prior(matrix: np.ndarray) -> np.ndarray:
            rows = matrix.reshape(-1, beta.shape[1])
            product = rows * INTERCEPT_VARIANCE
            for span, covariance in zip(self.spans, covariances, strict=True):
                product[:, span] = rows[:, span] @ covariance
            return product.reshape(matrix.shape)

        H = self._hessian(block, fit)
        b = H @ beta.ravel() - gradient.ravel()
        found = np.linalg.solve(np.eye(len(H)) + times_prior(H), np.column_stack([H, b]))
        alpha = found[:, -1].reshape(beta.shape)
        left = np.einsum("aiaj->ij", found[:, :-1].reshape(beta.shape * 2))
        uses = defaultdict(list)
        for member, span in zip(self.members, self.spans, strict=True):
            member.alpha = alpha[:, span]
            for name in member.parts if member.tuned else ():
                uses[name].append((member, *member.use(name, left[span, span])))
        for name, used in uses.items():
            _move_variances(name, *map(np.array, zip(*used, strict=True)))
        return times_prior(alpha), sum(freedom for used in uses.values() for *_, freedom in used)

    def _hessian(self, block: Design, fit: Additive) -> np.ndarray:
        """By far the dearest step, so the last one serves until the rows' curvatures have moved."""
        shares = fit.family.shares(block, fit.scores)
        last = None if self.overshot else self._shares  # A few rows' may have moved a long way.
        if last is None or np.abs(shares - last).sum() > STALE * shares.sum():
            self._shares, self._last = shares, fit.family.hessian(block, shares)
        return self._last


def _move_variances(name: str, alike: np.ndarray, charges: np.ndarray, freedom: np.ndarray) -> None:
    variances = np.array([member.variances[name] for member in alike])
    growth = (charges.sum() + 1e-9) / (freedom.sum() + DOUBT.get(name, 1e-9))
    common = growth / np.mean(1 / variances)
    variances = (POOLING * common + charges * variances) / (POOLING + freedom)
    for member, variance in zip(alike, bounded(variances, FIRST_VARIANCES[name]), strict=True):
        member.variances[name] = variance
