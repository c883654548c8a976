"""A term's expression as SQL. `terms/expression.py` says what each operation means."""

from collections.abc import Mapping

from logitpath.export.sql.cells import Cell
from logitpath.export.sql.dialects import case, number
from logitpath.terms.expression import Expression


def printed(expression: Expression, cells: Mapping[str, Cell]) -> str:
    data, of = expression.data, [printed(operand, cells) for operand in expression.operands]
    match expression.op:
        case "number":
            return cells[data[0]].number(data[1])
        case "gap":
            return cells[data].gap()
        case "level":
            return cells[data[0]].level(*data[1:])
        case "constant":
            return number(data)
        case "lookup":
            return case(((str(key), number(value)) for key, value in enumerate(data)), of=of[0])
        case "bin":
            below = [(f"{of[0]} < {number(cut)}", str(key)) for key, cut in enumerate(data)]
            return case([*below, (f"{of[0]} IS NOT NULL", str(len(data)))])
        case "multiply":
            pairs = zip(expression.operands, of, strict=True)
            return " * ".join(f"({sql})" if each.op == "add" else sql for each, sql in pairs)
        case "positive":
            return f"((abs({of[0]}) + {of[0]}) / 2)"
    return f"ln({of[0]})" if expression.op == "log" else " + ".join(of)
