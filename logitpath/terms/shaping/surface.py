"""One pair's table of effects, which may have a thousand cells.

A row lies in one cell, so H is diagonal, and each part of K is a product of one matrix along each
side. Conjugate gradients then solve (I + √H K √H)z = b/√H, for α = √H z, without ever forming K.
The same system, solved for tables of random signs, estimates the degrees of freedom (Hutchinson).
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from logitpath.solver.design import Design
from logitpath.terms.kinds.pair import Pair
from logitpath.terms.shaping.additive import Additive, Batch, Member
from logitpath.terms.shaping.priors import FIRST_VARIANCES, bounded, side_of_pair

PARTS = ("broad", "local", "patches")
FIRST = np.array([FIRST_VARIANCES[name] for name in PARTS])
PROBES = 6  # tables of random signs, over all the classes
TOLERANCE = 0.003
POOLING = 10.0  # the patches' common variance counts as so many degrees of freedom
# Degrees of freedom that the rows have to give, for each unit of their curvature; and the least
# share of those that is taken to be left.
ROOM, LEAST_LEFT = 2.0, 0.5


@dataclass
class Patches:
    """All the pairs' patches. They overlap, so that one pair alone says little of their size."""

    # By pair: its variance times its charge, and its degrees of freedom in each part.
    uses: dict[str, tuple[float, np.ndarray]] = field(default_factory=dict)
    complete: bool = False  # whether every pair has joined

    def variance(self, label: str, curvature: float) -> float:
        squares, freedom = map(np.array, zip(*self.uses.values(), strict=True))
        # A pair is fitted as if the others were known, and they have taken some of its signal.
        # Until the search is over that is let be, or it would leave no trace of the next pair.
        left = max(1 - freedom.sum() / (ROOM * curvature), LEAST_LEFT) if self.complete else 1
        own_squares, own_freedom = self.uses[label]
        common = squares.sum() / freedom[:, -1].sum()
        return (own_squares + POOLING * common) / (own_freedom[-1] + POOLING) / left


class Surface(Batch):
    """The axes of its arrays are the last of: part, class, b and the probes, down, across."""

    def __init__(self, member: Member, patches: Patches) -> None:
        super().__init__([member])
        assert isinstance(member.term, Pair)
        sides, k = member.term.factors, len(member.coef)
        table = member.shares.reshape(len(sides[0].names()), -1)
        self.down, self.across = (
            np.array([parts[name] @ parts[name].T for name in PARTS])[:, None, None]
            for parts in map(side_of_pair, sides, (table.sum(axis=1), table.sum(axis=0)))
        )
        self.variances, self.patches = FIRST, patches
        self.probes = np.random.default_rng(0).choice([-1, 1], (k, -(-PROBES // k), *table.shape))

    def solved(
        self, block: Design, fit: Additive, beta: np.ndarray, gradient: np.ndarray
    ) -> tuple[np.ndarray, float]:
        (member,), (span,), k = self.members, self.spans, len(beta)
        # The classes are solved for apart, though one's gain is the others' loss.
        tied = k / max(k - 1, 1)
        h = tied * fit.curvatures() @ self.design + 1e-9
        b = h * beta[:, span] - gradient[:, span]
        root, b = (each.reshape(k, 1, *self.probes.shape[2:]) for each in (np.sqrt(h), b))
        wanted = np.concatenate([b / root, self.probes], axis=1)
        down = self.down * self.variances.reshape(-1, 1, 1, 1, 1)

        def times(z: np.ndarray) -> np.ndarray:
            z = z.reshape(wanted.shape)
            return z + root * (down @ (root * z) @ self.across).sum(axis=0)

        system = LinearOperator((wanted.size, wanted.size), times, dtype=float)
        alpha = root * cg(system, wanted.ravel(), rtol=TOLERANCE)[0].reshape(wanted.shape)
        parts = down @ alpha @ self.across
        charges = np.einsum("pkab,kab->p", parts[:, :, 0], alpha[:, 0])
        freedom = np.einsum("pkzab,kzab->p", parts[:, :, 1:], root * self.probes)
        freedom = np.maximum(freedom / self.probes.shape[1] / tied, 1e-9)
        self._move_variances(member.term.label, charges, freedom, h.sum())
        member.alpha, best = alpha[:, 0].reshape(h.shape), beta.copy()
        best[:, span] = parts[:, :, 0].sum(axis=0).reshape(h.shape)
        return best, freedom.sum()

    def _move_variances(
        self, label: str, charges: np.ndarray, freedom: np.ndarray, curvature: float
    ) -> None:
        squares = self.variances * charges
        self.patches.uses[label] = squares[-1], freedom
        variances = np.r_[(squares / freedom)[:-1], self.patches.variance(label, curvature)]
        self.variances = bounded(variances, FIRST)
