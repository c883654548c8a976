"""How the log-odds change when some columns leave their base values, and how surely."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from logitpath.inference.effects.contrasts import inputs_of
from logitpath.terms.basis import Basis
from logitpath.terms.term import Term

if TYPE_CHECKING:
    from logitpath.inference.evidence import Evidence

ByColumn = Mapping[str, Any]  # for some columns, one value or an array of them


class Change(NamedTuple):
    """Each is (equations, points)."""

    log_odds: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


@dataclass
class Fitted:
    basis: Basis
    coef: np.ndarray  # (equations, p); any intercepts after them are not read
    base: Callable[[str], float]  # where a column that is not mentioned is held
    evidence: "Evidence | None" = None  # of a fit that has tests
    folds: Sequence["Fitted"] = ()

    def log_odds(self, after: ByColumn) -> np.ndarray:
        own, design = self._difference(after, {})
        return (design @ self.coef[:, own].T).T

    def change(self, after: ByColumn, before: ByColumn) -> Change:
        own, design = self._difference(after, before)
        log_odds = (design @ self.coef[:, own].T).T
        if self.evidence is None:
            return Change(log_odds, *np.full((3, *log_odds.shape), np.nan))
        dense = design if isinstance(design, np.ndarray) else design.toarray()
        return Change(*self.evidence.of_sums(own, dense, log_odds))

    def band(self, after: ByColumn, centre: np.ndarray | None, timed: bool) -> Change:
        """Without tests, it is ± two standard errors by the jackknife over the folds.

        Their curves are first centred with these weights: a shape's height at one point is noisy.
        """
        change = self.change(after, {})
        if self.evidence:
            return change
        again = np.vstack([fold.log_odds(after) for fold in self.folds])
        again = again.reshape(-1, *change.log_odds.shape)
        if len(again) < 2:
            return change
        if centre is not None and centre.any():
            again -= np.average(again, axis=-1, weights=centre, keepdims=True)
        # Folds by time are growing windows, whose plain spread is about one standard error.
        reach = 2 * again.std(axis=0) * (1 if timed else np.sqrt(len(again) - 1))
        return change._replace(low=change.log_odds - reach, high=change.log_odds + reach)

    def has(self, term: Term) -> bool:
        return any(self.basis.terms[at] is term for at in self._holding[term.columns[0]])

    def partners(self, name: str) -> list[str]:
        """The columns on which this one's effect depends."""
        terms = (self.basis.terms[at] for at in self._holding[name])
        return [other for term in terms for other in term.columns if other != name]

    def _difference(self, after: ByColumn, before: ByColumn) -> tuple[np.ndarray, Any]:
        """The coefficients that take part, and the change in their design columns."""
        basis, points = self.basis, np.broadcast(*after.values()).size
        held = sorted({at for name in after for at in self._holding[name]})
        own = np.array([j for at in held for j in range(*basis.starts[at : at + 2])], int)
        if not len(own):
            return own, np.empty((points, 0))
        names = {name for at in held for name in basis.terms[at].columns}
        part = Basis(
            [self._columns[name] for name in sorted(names)], [basis.terms[at] for at in held]
        )
        bases = {name: np.full(points, self.base(name)) for name in names}
        end, start = (
            _whole(*part.design(inputs_of(part.columns, {**bases, **values})))
            for values in (after, before)
        )
        return own, end - start

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return {column.name: column for column in self.basis.columns}

    @cached_property
    def _holding(self) -> dict[str, list[int]]:
        holding = defaultdict(list)
        for at, term in enumerate(self.basis.terms):
            for name in term.columns:
                holding[name].append(at)
        return holding


def _whole(dense: np.ndarray, sparse: Any) -> Any:
    if sparse is None:
        return dense
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(dense), sparse], format="csr")
