"""A trained model beside its training rows: all that the tables of effects are made from."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.inference.distribution import Distribution, cells
from logitpath.inference.effects.changes import Fitted
from logitpath.inference.effects.contrasts import Contrasts
from logitpath.params.settings import Params
from logitpath.rows.block import Rows, scrambled
from logitpath.rows.schema import Schema
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.kinds.pair import Pair
from logitpath.terms.kinds.shape import Shape
from logitpath.terms.term import Term
from logitpath.training.trained import Trained

if TYPE_CHECKING:
    from logitpath.inference.evidence import Evidence

LEADING = 15  # terms
MOST_CLASSES = 10
SAMPLED_ROWS, SAMPLED_CELLS, FEWEST_SAMPLED = 20_000, 2_000_000, 1000


@dataclass
class Study:
    trained: Trained
    schema: Schema
    params: Params
    rows: Blocks[Rows]
    evidence: "Evidence | None"  # of a fit that has tests
    # For a paper, every row is counted and the terms that were not chosen are listed too.
    for_paper: list[Term] = field(default_factory=list)
    _contrasts: dict[str, Contrasts] = field(default_factory=dict)

    @cached_property
    def sample(self) -> Rows:
        """In memory, and the same however the rows are cut into blocks."""
        width = 1 if self.schema.sparse else len(self.schema.columns)
        most = min(SAMPLED_ROWS, max(SAMPLED_CELLS // width, FEWEST_SAMPLED))
        parts = self.rows.collect(_thinned, math.ceil(self.rows.sum(len) / most))
        if not self.schema.sparse:
            return Rows(*joined(vars(part).values() for part in parts))
        from scipy.sparse import vstack

        rest = joined(vars(replace(part, numbers=None)).values() for part in parts)
        return Rows(vstack([part.numbers for part in parts], format="csr"), *rest[1:])

    @cached_property
    def fitted(self) -> Fitted:
        trained, basis = self.trained, self.trained.model.basis
        folds = [Fitted(own, self.equations(coef), self.base) for own, coef in trained.fold_fits]
        if not folds:  # They share the model's terms, so one stack of equations serves them all.
            stack = np.vstack([self.equations(coef) for coef in np.nan_to_num(trained.fold_coef)])
            folds = [Fitted(basis, stack, self.base)]
        return Fitted(basis, self.equations(trained.model.coef), self.base, self.evidence, folds)

    def equations(self, coef: np.ndarray) -> np.ndarray:
        """Without a penalty, each of several classes is set against the first."""
        return coef[1:] - coef[0] if self.evidence and len(coef) > 1 else coef

    @cached_property
    def classes(self) -> dict[int, str | None]:
        """The equations that are told of, and their classes; None if there is only one."""
        names = self.schema.classes[-len(self.fitted.coef) :]
        if not self.trained.model.family.redundant:
            return {0: None}
        sizes = self.sample.class_totals(len(self.schema.classes))[-len(names) :]
        return {at: names[at] for at in sorted(np.argsort(-sizes, kind="stable")[:MOST_CLASSES])}

    def contrasts(self, name: str) -> Contrasts:
        if name not in self._contrasts:
            column, schema, settings = self.columns[name], self.schema, self.params.train
            rows = self.rows if self.for_paper else Blocks([self.sample])
            found = Distribution.of(rows, column, schema)
            if len(found.known.values) < 2:
                found = Distribution.of(self.rows, column, schema)
            found = found if settings.gap_rule == "indicator" else found.known
            term = self._alone.get(name) or Linear([name], [], [], slope=False, indicator=False)
            side = self._sides.get(name)
            self._contrasts[name] = Contrasts(column, term, found, settings.penalized, side)
        return self._contrasts[name]

    def base(self, name: str) -> float:
        return self.contrasts(name).base.value

    def sampled(self, name: str) -> np.ndarray:
        column = self.columns[name]
        return cells(self.sample, column.kind, *self.schema.positions([column]))

    @cached_property
    def sizes(self) -> list[tuple[Term, float]]:
        """The strongest terms first, with the standard deviation of what each adds to a score."""
        basis, coef = self.trained.model.basis, self.fitted.coef
        rough = np.bincount(basis.term_of, ((coef * basis.std) ** 2).max(axis=0), len(basis.terms))
        leading = [at for at in np.argsort(-rough)[:LEADING] if rough[at] > 0]
        sizes = [(basis.terms[at], self._size(basis.terms[at], rough[at] ** 0.5)) for at in leading]
        return sorted(sizes, key=lambda both: -both[1])

    def _size(self, term: Term, rough: float) -> float:
        """A pair counts only for what it adds to its two columns' own effects."""
        if len(term.mean) == 1 and not any(map(self.fitted.partners, term.columns)):
            return rough
        values = {name: self.sampled(name) for name in term.columns}
        moved = self.fitted.log_odds(values)
        if len(values) > 1:
            moved = moved - sum(self.fitted.log_odds({name: values[name]}) for name in values)
        moved -= np.average(moved, axis=1, weights=self.sample.weight)[:, None]
        return float(np.sqrt(np.average(moved**2, axis=1, weights=self.sample.weight).max()))

    @cached_property
    def columns(self) -> dict:
        return {column.name: column for column in self.schema.columns}

    @cached_property
    def _alone(self) -> dict[str, Term]:
        terms = [*self.for_paper, *self.trained.model.terms]
        return {term.label: term for term in terms if len(term.columns) == 1}

    @cached_property
    def _sides(self) -> dict[str, Term]:
        shapes = (term.of for term in self.trained.model.terms if isinstance(term, Shape))
        return {side.label: side for of in shapes if isinstance(of, Pair) for side in of.factors}


def _thinned(rows: Rows, stride: int) -> Rows:
    # Shifted, since folds are dealt by the low bits.
    lot = scrambled(np.asarray(rows.position)) >> np.uint64(20)
    return rows.where(lot % np.uint64(stride) == 0)
