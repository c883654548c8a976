"""The small language in which every term is written, and its NumPy evaluator.

Each export has one printer for these operations, and so needs to know no kind of term.

    number    a column's value, or `fill` for a gap        constant  a number
    gap       1 for a gap, else 0                          add, multiply
    coded     1 for a gap that was this code, else 0
    level     a value for each level, `otherwise` if new   log, positive (the larger of x and 0)
    lookup    values[key], where the key counts from 0     bin       how many cuts are ≤ x
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np

from logitpath.columns.column import Column
from logitpath.columns.gaps import gap_places
from logitpath.columns.values import gap_codes


@dataclass(slots=True)
class Expression:
    op: str
    data: Any = None
    operands: tuple[Expression, ...] = ()

    def __add__(self, other: Expression | float) -> Expression:
        return Expression("add", None, (self, _expression(other)))

    def __mul__(self, other: Expression | float) -> Expression:
        if self is ONE or other is ONE:
            return _expression(other) if self is ONE else self
        return Expression("multiply", None, (self, _expression(other)))

    @property
    def shape(self) -> Any:
        """Equal for expressions that differ only in their columns and numbers."""
        return (self.op, *(each.shape for each in self.operands)) if self.operands else self.op

    def parts(self) -> Iterator[Expression]:
        return chain([self], *(operand.parts() for operand in self.operands))


ONE = Expression("constant", 1.0)


def _expression(value: Expression | float) -> Expression:
    return value if isinstance(value, Expression) else Expression("constant", float(value))


def number(column: str, fill: float) -> Expression:
    return Expression("number", (column, fill))


def gap(column: str) -> Expression:
    return Expression("gap", column)


def coded(column: str, code: float) -> Expression:
    return Expression("coded", (column, code))


def level(column: str, values: Mapping[str, Any], otherwise: Any) -> Expression:
    return Expression("level", (column, values, otherwise))


def lookup(key: Expression | None, values: Sequence[Any]) -> Expression:
    """Without a key, the only value."""
    if key is None:
        return Expression("constant", values[0])
    if key.op == "level":
        column, keys, otherwise = key.data
        return level(column, {name: values[at] for name, at in keys.items()}, values[otherwise])
    return Expression("lookup", values, (key,))


def log(of: Expression) -> Expression:
    return Expression("log", None, (of,))


def positive(of: Expression) -> Expression:
    return Expression("positive", None, (of,))


def bin_of(of: Expression, cuts: Sequence[float]) -> Expression:
    return Expression("bin", cuts, (of,))


def places_of(columns: Sequence[Column]) -> dict[str, tuple[int, Column]]:
    """Each column's position among the numbers, or among the categories."""
    counters = {"number": count(), "category": count()}
    return {column.name: (next(counters[column.kind]), column) for column in columns}


def stacked(alike: Sequence[Expression], places: Mapping[str, tuple[int, Column]]) -> Expression:
    """Expressions of one shape as one whose data are arrays, so that many cost the calls of one."""
    op, data = alike[0].op, [each.data for each in alike]
    by_operand = zip(*(each.operands for each in alike), strict=True) if alike[0].operands else ()
    operands = tuple(map(partial(stacked, places=places), by_operand))

    def positions(names: Sequence[str]) -> slice | np.ndarray:
        return as_slice(np.array([places[name][0] for name in names]))

    match op:
        case "number":
            names, fills = zip(*data, strict=True)
            return Expression(op, (positions(names), np.array(fills, float)))
        case "gap":
            return Expression(op, positions(data))
        case "coded":
            wanted = [gap_codes(places[name][1]).index(code) for name, code in data]
            return Expression(op, (positions([each[0] for each in data]), np.array(wanted)))
        case "level":
            # Each table begins with the value for the code -1, a level that the column lacks.
            tables = [[o, *(v.get(n, o) for n in places[c][1].levels)] for c, v, o in data]
            values, starts = _end_to_end(tables)
            return Expression(op, (positions([each[0] for each in data]), values, starts + 1))
        case "lookup":
            return Expression(op, _end_to_end(data), operands)
        case "constant":
            return Expression(op, np.array(data))
    return Expression(op, data, operands)


def evaluate(stack: Expression, rows: Any) -> Any:
    """(n, expressions), or (expressions,) for constants. `rows` has `numbers` and `codes`."""
    operands = [evaluate(operand, rows) for operand in stack.operands]
    match stack.op:
        case "number":
            at, fills = stack.data
            values = rows.numbers[:, at]
            if not isinstance(values, np.ndarray):  # A sparse matrix has no gaps.
                return values
            gaps = np.isnan(values)
            return np.where(gaps, fills, values) if gaps.any() else values
        case "gap":
            values = rows.numbers[:, stack.data]
            return np.isnan(values) * 1.0 if isinstance(values, np.ndarray) else values * 0.0
        case "coded":
            at, wanted = stack.data
            return (gap_places(rows.numbers[:, at]) == wanted) * 1.0
        case "level":
            at, values, starts = stack.data
            return values.take(rows.codes[:, at] + starts)
        case "lookup":
            values, starts = stack.data
            return values.take(operands[0].astype(np.intp, copy=False) + starts)
        case "bin":
            return np.array(list(map(_bin_numbers, stack.data, operands[0].T))).T
        case "constant":
            return stack.data
        case "positive":
            return np.maximum(operands[0], 0)
    return {"add": np.add, "multiply": np.multiply, "log": np.log}[stack.op](*operands)


def as_slice(positions: np.ndarray) -> slice | np.ndarray:
    """A run of positions as a slice, which NumPy takes without a copy."""
    first = int(positions[0])
    is_run = np.array_equal(positions, np.arange(first, first + len(positions)))
    return slice(first, first + len(positions)) if is_run else positions


def _bin_numbers(cuts: Sequence[float], values: np.ndarray) -> np.ndarray:
    """Over many rows, comparing with every cut is several times quicker than a search."""
    if len(values) < 2000 or len(cuts) > 127:
        return np.searchsorted(cuts, values, side="right")
    values, found = np.ascontiguousarray(values), np.zeros(len(values), np.int8)
    for cut in cuts:
        found += (values >= cut).view(np.int8)
    return found.astype(np.intp)


def _end_to_end(tables: Sequence[Sequence[Any]]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate(tables), np.cumsum([0, *map(len, tables[:-1])])


def own_codes(effects: Sequence[Expression]) -> dict[str, list[float]]:
    """Each column's gap codes that these tell apart from its other gaps."""
    found: dict[str, list[float]] = {}
    for column, code in dict.fromkeys(
        n.data for e in effects for n in e.parts() if n.op == "coded"
    ):
        found.setdefault(column, []).append(code)
    return found
