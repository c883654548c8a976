"""Print the operations of `terms/expression.py`, and add the terms up."""

import math
from collections.abc import Callable, Mapping, Sequence

from logitpath.export.sql.cells import STRAY, Cell
from logitpath.export.sql.dialect import Dialect, case, number
from logitpath.terms.expression import Expression

CELLS = "cells"
PLUS = "\n    + "


def total(
    effects: Sequence[Expression],
    cells: Mapping[str, Cell],
    dialect: Dialect,
    each: Callable[[str], str] = str,
) -> list[str]:
    """The sum in a few parts: a plain one is as deep as it is long, and engines refuse 1,000."""
    size = max(100, math.isqrt(len(effects)))
    parts = []
    for first in range(0, len(effects), size):
        printer = _Printer(cells, dialect)
        added = PLUS.join(each(printer.print(effect)) for effect in effects[first : first + size])
        parts.append(printer.with_cells(added))
    return parts


class _Printer:
    """Each cell is read once, however often it is used."""

    def __init__(self, cells: Mapping[str, Cell], dialect: Dialect) -> None:
        self._cells, self._dialect = cells, dialect
        self._readings: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def print(self, node: Expression) -> str:
        operands, dialect = [*map(self.print, node.operands)], self._dialect
        match node.op:
            case "constant":
                return number(node.data)
            case "number":
                return f"coalesce({self._known(node.data[0])}, {number(node.data[1])})"
            case "gap":
                return case([(f"{self._known(node.data)} IS NULL", "1")], "0")
            case "coded":
                return case([(f"{self._read(node.data[0])} = {number(node.data[1])}", "1")], "0")
            case "level":
                name, values, otherwise = node.data
                by_code = (values.get(each, otherwise) for each in self._cells[name].column.levels)
                return dialect.pick(
                    f"{self._read(name)} + 1", [*map(number, (otherwise, *by_code))]
                )
            case "lookup":
                return dialect.pick(operands[0], [*map(number, node.data)])
            case "bin":
                below = (
                    (f"{operands[0]} < {number(c)}", str(at)) for at, c in enumerate(node.data)
                )
                return case(below, str(len(node.data)))
        form = {
            "add": "({} + {})",
            "multiply": "{} * {}",
            "log": "ln({})",
            "positive": dialect.greatest + "({}, 0)",
        }
        return form[node.op].format(*operands)

    def with_cells(self, result: str) -> str:
        """NULL if a cell is not a number where one is needed."""
        numbers = [
            v for name, v in self._names.items() if self._cells[name].column.kind == "number"
        ]
        result = case(((f"abs({value}) >= {STRAY}", "NULL") for value in numbers), result)
        return self._dialect.at_once(self._readings, CELLS, result) if self._readings else result

    def _known(self, column: str) -> str:
        value, codes = self._read(column), map(number, self._cells[column].own_codes)
        return case(((f"{value} = {code}", "NULL") for code in codes), value)

    def _read(self, column: str) -> str:
        if column not in self._names:
            cell, name = self._cells[column], f"cell{len(self._names) + 1}"
            self._names[column] = cell.number() if cell.column.kind == "number" else cell.code()
            if not self._dialect.repeats:
                self._readings[name], self._names[column] = self._names[column], f"{CELLS}.{name}"
        return self._names[column]
