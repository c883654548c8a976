"""A model's effects as one Python function. For a single row, NumPy's calls cost far more."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

from logitpath.columns.column import Column
from logitpath.columns.gaps import gap_places
from logitpath.columns.values import gap_codes
from logitpath.terms.expression import Expression

OneRow = Callable[[list[float], list[int]], list[float]]  # numbers and codes to each score's sum
_FORMS = {"add": "{} + {}", "multiply": "{} * {}", "log": "log({})"}
_FORMS["positive"] = "{0} if {0} > 0 else 0.0"


def compiled(
    effects: Sequence[Sequence[Expression]], numbers: list[Column], categories: list[Column]
) -> OneRow:
    """Nothing from the model enters the source but positions: its values go by names."""
    cells = {c.name: (f"numbers[{at}]", c) for at, c in enumerate(numbers)}
    cells |= {c.name: (f"codes[{at}]", c) for at, c in enumerate(categories)}
    scope: dict[str, Any] = {"log": math.log, "bisect": bisect_right, "place": gap_places}
    steps: dict[str, str] = {}
    names: dict[Any, str] = {}

    def given(value: Any) -> str:
        scope[name := names.setdefault((type(value), value), f"c{len(names)}")] = value
        return name

    def source(node: Expression) -> str:
        operands, data = [*map(step, node.operands)], node.data
        match node.op:
            case "number":
                return "{0} if {0} == {0} else {1}".format(cells[data[0]][0], given(data[1]))
            case "gap":
                return "{0} != {0}".format(cells[data][0])
            case "coded":
                cell, column = cells[data[0]]
                return (
                    f"{cell} != {cell} and int(place({cell})) == {gap_codes(column).index(data[1])}"
                )
            case "level":  # The code of an unseen level is -1.
                cell, column = cells[data[0]]
                values = (*(data[1].get(level, data[2]) for level in column.levels), data[2])
                return f"{given(values)}[{cell}]"
            case "lookup":
                return f"{given(tuple(data))}[int({operands[0]})]"
            case "bin":
                return f"bisect({given(tuple(data))}, {operands[0]})"
        return _FORMS[node.op].format(*operands)

    def step(node: Expression) -> str:
        if node.op == "constant":
            return given(float(node.data))
        value = source(node)
        return steps.setdefault(value, f"s{len(steps)}")

    sums = ", ".join(" + ".join(["0.0", *map(step, each)]) for each in effects)
    body = "".join(f" {name} = {value}\n" for value, name in steps.items())
    exec(f"def added(numbers, codes):\n{body} return [{sums}]", scope)
    return scope["added"]
