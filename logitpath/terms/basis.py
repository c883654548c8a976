"""All of a model's terms together: typed rows in, design columns or scores out.

Rows are anything with `numbers` and `codes`, laid out as `columns` are. Entries of one shape are
evaluated together, so 20,000 columns take as many NumPy calls as one.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from logitpath.columns.column import Column
from logitpath.files import read_json, write_json
from logitpath.layout import SCALED
from logitpath.terms.expression import (
    ONE,
    Expression,
    as_slice,
    evaluate,
    lookup,
    places_of,
    stacked,
)
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.kinds.table import from_json, to_json
from logitpath.terms.term import AVERAGE, Term

FILE = "terms.json"


class _Stack(NamedTuple):
    """Entries of one shape. A slot is a row of `Basis.effects`."""

    value: Expression | None  # None: 1
    slot: Expression
    term: np.ndarray
    sparse: bool


@dataclass(eq=False)
class Basis:
    columns: list[Column]
    terms: list[Term]  # to be fitted, those kept sparse must come last
    offset: Term | None = None  # of a number column that is added to the scores as it is
    # By a term's label, the penalties that were learnt for it in place of its usual ones.
    shrinkage: dict[str, list[float]] = field(default_factory=dict)

    @cached_property
    def starts(self) -> list[int]:
        """Where each term's coefficients start, and then where the last one's end."""
        return [0, *accumulate(len(term.mean) for term in self.terms)]

    @cached_property
    def term_of(self) -> np.ndarray:
        """Each coefficient's term, by its position."""
        return np.repeat(np.arange(len(self.terms)), np.diff(self.starts))

    @cached_property
    def names(self) -> list[str]:
        """Of the coefficients. A column that is named like another's level gets quotes."""
        names = [(term.label, name) for term in self.terms for name in term.names()]
        counts = Counter(name for _, name in names)
        return [f'"{n}"' if counts[n] > 1 and n == label else n for label, n in names]

    @cached_property
    def mean(self) -> np.ndarray:
        return np.fromiter(chain.from_iterable(term.mean for term in self.terms), float)

    @cached_property
    def std(self) -> np.ndarray:
        return np.fromiter(chain.from_iterable(term.std for term in self.terms), float)

    @cached_property
    def order(self) -> np.ndarray:
        """The coefficients' positions, sorted into the order of the user's columns."""
        place = {column.name: at for at, column in enumerate(self.columns)}
        rank = [place[t.columns[0]] if len(t.columns) == 1 else len(place) for t in self.terms]
        return np.argsort(np.array(rank, int)[self.term_of], kind="stable")

    def penalties(self, standardize: bool) -> np.ndarray:
        own = (self.shrinkage.get(t.label) or t.penalties(standardize) for t in self.terms)
        return np.fromiter(chain.from_iterable(own), float)

    def only(self, labels: Collection[str]) -> Basis:
        return replace(self, terms=[term for term in self.terms if term.label in labels])

    def offsets(self, rows: Any) -> np.ndarray | None:
        return rows.numbers[:, self._places[self.offset.label][0]] if self.offset else None

    def aligned(self, coef: np.ndarray, other: Basis, lacking: float) -> np.ndarray:
        """Another basis's coefficients, in the order of this one's."""
        place = {name: at for at, name in enumerate(other.names)}
        padded = np.column_stack([coef, np.full(len(coef), lacking)])
        return padded[:, [place.get(name, -1) for name in self.names]]

    def averages(self, coef: np.ndarray) -> np.ndarray:
        """(terms, k): what each term adds to the average training row, from `coef` (k, p)."""
        sums = [np.bincount(self.term_of, each * self.mean, len(self.terms)) for each in coef]
        return np.array(sums, float).T

    def effects(self, coef: np.ndarray, averages: np.ndarray | None = None) -> np.ndarray:
        """What each slot adds to each score: the coefficients, the terms' averages, nothing."""
        averages = self.averages(coef) if averages is None else averages
        return np.vstack([coef.T, averages, np.zeros(len(coef))])

    def added(self, rows: Any, effects: np.ndarray) -> np.ndarray:
        """(n, k): what all the terms add to each row's scores."""
        total = np.zeros((len(rows.codes), effects.shape[1]))
        if (offsets := self.offsets(rows)) is not None:
            total += offsets[:, None]
        for stack in self._stacks:
            if stack.value and stack.slot.op == "constant":
                total += evaluate(stack.value, rows) @ effects.take(stack.slot.data, axis=0)
            else:
                total += self._by_entry(stack, rows, effects).sum(axis=-2)
        return total

    def added_by_term(self, rows: Any, effects: np.ndarray) -> np.ndarray:
        """(n, terms, k)."""
        total = np.zeros((len(rows.codes), len(self.terms), effects.shape[1]))
        for stack in self._stacks:
            total[:, as_slice(stack.term)] += self._by_entry(stack, rows, effects)
        return total

    def scores(self, rows: Any, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        """Of many fits at once: (..., k, p) and (..., k) to (n, ..., k)."""
        effects = self.effects(coef.reshape(np.prod(coef.shape[:-1]), coef.shape[-1]))
        return self.added(rows, effects).reshape(len(rows.codes), *coef.shape[:-1]) + intercept

    def sparse_design(self, rows: Any) -> Any:
        """All the design columns as one sparse matrix."""
        return self._sparse([self._cells(stack, rows) for stack in self._stacks], first=0)

    def design(self, rows: Any) -> tuple[np.ndarray, Any]:
        """The dense design columns, and the sparse ones or None. Neither is scaled."""
        n, stacks = len(rows.codes), self._stacks
        if len(stacks) == 1 and stacks[0].value and stacks[0].slot.op == "constant":
            values = evaluate(stacks[0].value, rows)
            return (values, None) if isinstance(values, np.ndarray) else (np.empty((n, 0)), values)
        dense, scattered = np.zeros((n, self._dense_width)), []
        for stack in stacks:
            if stack.slot.op == "constant" and not stack.sparse:
                at = self._design_column[stack.slot.data]
                dense[:, as_slice(at)] = evaluate(stack.value or ONE, rows)
                continue
            at, values = self._cells(stack, rows)
            if stack.sparse:
                scattered.append((at, values))
            else:
                cells, used = at + np.arange(n)[:, None] * dense.shape[1], at >= 0
                dense.reshape(-1)[cells[used]] = values[used] if stack.value else 1
        return dense, self._sparse(scattered, self._dense_width) if scattered else None

    def save(self, folder: Path = SCALED) -> None:
        columns = [column.to_json() for column in self.columns]
        content: dict[str, Any] = {"columns": columns, "terms": list(map(to_json, self.terms))}
        content["offset"] = [to_json(self.offset)] if self.offset else []
        content["shrinkage"] = self.shrinkage
        write_json(folder / FILE, content, indent=None)

    @classmethod
    def load(cls, folder: Path = SCALED) -> Basis:
        content = read_json(folder / FILE)
        columns = [Column(**column) for column in content["columns"]]
        terms, offset = (list(map(from_json, content[key])) for key in ("terms", "offset"))
        return cls(columns, terms, next(iter(offset), None), content["shrinkage"])

    @staticmethod
    def _by_entry(stack: _Stack, rows: Any, effects: np.ndarray) -> np.ndarray:
        chosen = effects.take(evaluate(stack.slot, rows), axis=0)
        return chosen * evaluate(stack.value, rows)[..., None] if stack.value else chosen

    def _cells(self, stack: _Stack, rows: Any) -> tuple[np.ndarray, np.ndarray]:
        """(n, entries) twice: each entry's design column, and its value."""
        at, shape = (
            self._design_column[evaluate(stack.slot, rows)],
            (len(rows.codes), len(stack.term)),
        )
        return np.broadcast_to(at, shape), np.broadcast_to(
            evaluate(stack.value or ONE, rows), shape
        )

    def _sparse(self, scattered: list[tuple[np.ndarray, np.ndarray]], first: int) -> Any:
        from scipy.sparse import csr_array

        at, values = map(np.hstack, zip(*scattered, strict=True))
        used = (at >= 0) & (values != 0)
        ends = np.concatenate([[0], np.cumsum(used.sum(axis=1))]).astype(np.int32)
        entries = values[used], at[used] - np.int32(first), ends
        matrix = csr_array(entries, shape=(len(at), self.starts[-1] - first))
        matrix.sort_indices()
        return matrix

    @cached_property
    def _dense_width(self) -> int:
        return self.starts[len(list(takewhile(lambda term: not term.sparse, self.terms)))]

    @cached_property
    def _design_column(self) -> np.ndarray:
        """Of each slot; -1 for none."""
        pools = np.array([term.pool for term in self.terms], int)
        pools = np.where(pools < 0, -1, pools + self.starts[:-1])
        return np.r_[: self.starts[-1], pools, -1].astype(np.int32)

    @cached_property
    def _places(self) -> dict[str, tuple[int, Column]]:
        return places_of(self.columns)

    @cached_property
    def _stacks(self) -> list[_Stack]:
        alike, places, lines = defaultdict(list), self._places, []
        for at, (term, start) in enumerate(zip(self.terms, self.starts, strict=False)):
            if type(term) is Linear and term.slope and not term.indicator:
                lines.append(at)
                continue
            # With its position in the shape, no term has two entries in one stack.
            for position, (value, slots, key) in enumerate(term.entries()):
                slots = [
                    start + s if s >= 0 else self.starts[-1] + at if s == AVERAGE else -1
                    for s in slots
                ]
                shape = position, term.sparse, value is ONE, value.shape, key and key.shape
                alike[shape].append((value, lookup(key, slots), at))
        stacks = [self._lines(np.array(lines))] if lines else []
        for (_, sparse, is_one, *_), entries in alike.items():
            values, slots, terms = zip(*entries, strict=True)
            stack = None if is_one else stacked(values, places)
            stacks.append(_Stack(stack, stacked(slots, places), np.array(terms), sparse))
        return stacks

    def _lines(self, terms: np.ndarray) -> _Stack:
        """Plain slopes come by the ten thousand, so their stack is made without their entries."""
        slots = np.array(self.starts)[terms]
        at = np.array([self._places[self.terms[term].columns[0]][0] for term in terms.tolist()])
        values = Expression("number", (as_slice(at), self.mean[slots]))
        return _Stack(values, Expression("constant", slots), terms, sparse=False)
