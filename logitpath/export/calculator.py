"""The model as one offline page. It holds the terms' expressions, which calculator.js evaluates."""

import base64
import hashlib
import math
from typing import Any

from logitpath.columns import forms
from logitpath.columns.column import MISSING, Column
from logitpath.columns.values import gap_codes, gap_numbers, shown
from logitpath.errors import UserError
from logitpath.model.model import HUGE, Model
from logitpath.model.oddities import FAR
from logitpath.report.html import render
from logitpath.report.text import label_of, level_name, say
from logitpath.terms.expression import Expression
from logitpath.wording import catalogue, speaking, spoken

MOST_COLUMNS = 200
LIVE_WORDS = "calculator.live."  # those that the script fills in


def calculator_page(model: Model, language: str) -> str:
    columns = model.basis.columns
    if len(columns) > MOST_COLUMNS:
        raise UserError(
            f"The model has {len(columns):,} columns, and nobody could fill in more than "
            f"{MOST_COLUMNS}. Fit it with train.choose and train.max_columns."
        )
    with speaking(language):
        script = render("calculator.js")
        return render(
            "calculator.html",
            model=model,
            outcome=label_of(model.target),
            fields=[_field(model, column) for column in columns],
            content=_content(model),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def _content(model: Model) -> dict[str, Any]:
    """All that the script knows. No name of the user's is a key in it."""
    places = {column.name: (at, column) for at, column in enumerate(model.basis.columns)}
    by_score = zip(*map(model.effects, range(len(model.coef))), strict=True)
    terms = [
        {
            "columns": [places[name][0] for name in term.columns],
            "effects": [_as_list(effect, places) for effect in effects],
            "averages": averages,
        }
        for term, effects, averages in zip(
            model.terms, by_score, model.averages.tolist(), strict=True
        )
    ]
    words = catalogue(spoken.get()).items()
    return {
        "family": model.family.name,
        "target": label_of(model.target),
        "classes": model.classes,
        "threshold": model.threshold,
        "intercept": model.intercept.tolist(),
        "columns": [_rules(model, column) for column in model.basis.columns],
        "terms": terms,
        "huge": HUGE,
        "far": FAR,
        "swaps": list(forms.NUMBER_SWAPS.items()),
        "padding": forms.PRINTABLE_PADDING,
        "words": {k.removeprefix(LIVE_WORDS): v for k, v in words if k.startswith(LIVE_WORDS)},
    }


def _as_list(node: Expression, places: dict[str, tuple[int, Column]]) -> list[Any]:
    """[operation, data, *operands], with each column and each level given by its position."""
    data = node.data
    if node.op == "gap":
        data = places[data][0]
    elif node.op in ("number", "coded"):
        data = [places[data[0]][0], data[1]]
    elif node.op == "level":
        name, values, otherwise = data
        at, column = places[name]
        data = [at, [values.get(level, otherwise) for level in column.levels], otherwise]
    return [node.op, data, *(_as_list(operand, places) for operand in node.operands)]


def _rules(model: Model, column: Column) -> dict[str, Any]:
    """How to read what is entered: as a cell of that column would be."""
    rules: dict[str, Any] = {"label": label_of(column)}
    if column.kind == "category":
        blank = column.levels.index(MISSING) if MISSING in column.levels else -1
        return rules | {"kind": "category", "blank": blank}
    rules["range"] = _range(model, column)
    if column.date_format:
        return rules | {"kind": "date"}
    return rules | {
        "kind": "number",
        "pattern": forms.number_pattern(column.decimal, column.literal),
        "decimal": column.decimal,
        "dropped": f"){forms.UNITS}{forms.group_marks(column.decimal)}",
        "percent": 1 if column.literal else 100,
        "gapWords": [*forms.NUMBER_GAPS, *column.missing],
        "gapNumbers": gap_numbers(column),
        "codes": gap_codes(column),
    }


def _field(model: Model, column: Column) -> dict[str, Any]:
    ends, form = _range(model, column), column.date_format
    field = {"label": label_of(column), "type": "text", "hint": ""}
    if column.kind == "category":
        levels = [(at, level_name(n)) for at, n in enumerate(column.levels) if n != MISSING]
        return field | {"type": "select", "levels": levels}
    if form:
        field["type"] = "datetime-local" if "%H" in form or "%I" in form else "date"
    if ends:
        low, high = (shown(column, end) for end in _inwards(ends, whole=bool(form)))
        low, high = (end.replace(".", column.decimal) for end in (low, high))
        field["hint"] = say("calculator.range", low=low, high=high)
    # A phone's pad of digits has no minus sign.
    return field | {"unsigned": bool(ends) and _inwards(ends)[0] >= 0 and not form}


def _range(model: Model, column: Column) -> list[float]:
    return model.spreads[column.name].range if column.name in model.spreads else []


def _inwards(ends: list[float], whole: bool = False) -> tuple[float, float]:
    """The stored range lies a little outside the rows, so that 0 to 1 may be −0.04 to 1.02."""
    low, high = ends
    places = 0 if whole else 1 - math.floor(math.log10(high - low))
    unit = 10.0**-places
    low, high = math.ceil(low / unit) * unit, math.floor(high / unit) * unit
    return round(low, places), round(high, places)
