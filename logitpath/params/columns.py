"""The parsers of the settings that are given column by column."""

import math
from functools import partial
from typing import Any

from logitpath.errors import UserError, nearest
from logitpath.params.values import NAMES, POSITIVE, Parser, number, optional, text, whole, word

_LIST = Parser("a list such as [a, b]", lambda value: list(NAMES.parse(value)))
_FINITE = number("a number", math.isfinite)
LEARNT_SHAPES = ("smooth", "bins")
SHAPES = ("linear", "log", "spline", *LEARNT_SHAPES)


def _rising(value: Any) -> list[float]:
    if not isinstance(value, list) or not value:
        raise ValueError
    return sorted({_FINITE.parse(item) for item in value})


def _pairs(value: Any) -> list[list[str]]:
    if isinstance(value, list) and value and not isinstance(value[0], list):
        value = [value]
    pairs = [_LIST.parse(pair) for pair in value] if isinstance(value, list) else _LIST.parse(value)
    if any(not isinstance(pair, list) or len(pair) != 2 for pair in pairs):
        raise ValueError
    return pairs


def _by_column(setting: str, keys: dict[str, Parser], value: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(value, dict) or not all(isinstance(own, dict) for own in value.values()):
        raise ValueError
    return {str(name): _column(f"{setting}.{name}", keys, own) for name, own in value.items()}


def _column(setting: str, keys: dict[str, Parser], typed: dict[str, Any]) -> dict[str, Any]:
    own = {}
    for key, value in typed.items():
        if key not in keys:
            hint = nearest(key, keys) or f" Use {', '.join(keys)}."
            raise UserError(f"Unknown key {setting}.{key}.{hint}")
        try:
            own[str(key)] = optional(keys[key]).parse(value)
        except ValueError:
            raise UserError(f"{setting}.{key} must be {keys[key].allowed}.") from None
    if own.get("levels") and own.get("type") in ("number", "date"):
        raise UserError(f"{setting} has levels, so its type can only be category.")
    return {key: value for key, value in own.items() if value is not None}


def _parser(setting: str, example: str, **keys: Parser) -> Parser:
    some = Parser(
        f"columns and their settings, such as {example}", partial(_by_column, setting, keys)
    )
    return Parser(some.allowed, lambda value: optional(some).parse(value) or {})


COLUMNS = _parser(
    "prepare.columns",
    "{age: {missing: [999]}}",
    type=word("number", "category", "date"),
    missing=_LIST,
    levels=_LIST,
    label=text("a text"),
    step=POSITIVE,
)
TERMS = _parser(
    "scale.terms",
    "{age: {shape: spline}}",
    shape=word(*SHAPES),
    knots=whole(3, 10) | Parser("a list of them", _rising),
    cuts=Parser("a list of numbers", _rising),
    trend=word("up", "down", "auto"),
)
COLUMN_PAIRS = Parser("pairs of columns such as [[smoke, race]]", _pairs)
