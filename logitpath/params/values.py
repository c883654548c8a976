"""Parsers for the values of params.yaml.

Each gets the value as it was typed, since YAML's own guesses are wrong here: the name `01` is not
the number 1. A parser raises ValueError to refuse a value.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class Bare(str):
    """Text typed without quotes: only this can mean null."""

    @property
    def is_null(self) -> bool:
        return self.casefold() in ("", "~", "null", "none")


class Costs(NamedTuple):
    """What a missed positive and a false alarm cost, relative to each other."""

    miss: float
    false_alarm: float

    def __str__(self) -> str:
        return f"{self.miss:g}:{self.false_alarm:g}"


@dataclass(frozen=True)
class Parser:
    allowed: str
    parse: Callable[[Any], Any]

    def __or__(self, other: "Parser") -> "Parser":
        def either(value: Any) -> Any:
            try:
                return self.parse(value)
            except ValueError:
                return other.parse(value)

        return Parser(f"{self.allowed}, or {other.allowed}", either)


def _is_null(value: Any) -> bool:
    return isinstance(value, Bare) and value.is_null


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError
    return str(value)


def _float(value: Any) -> float:
    return float(_text(value).casefold().replace(".inf", "inf"))


def text(allowed: str) -> Parser:
    return Parser(allowed, _text)


def optional(parser: Parser) -> Parser:
    return Parser(f"{parser.allowed}, or null", lambda v: None if _is_null(v) else parser.parse(v))


def number(allowed: str, holds: Callable[[float], bool]) -> Parser:
    def parse(value: Any) -> float:
        if not holds(parsed := _float(value)):
            raise ValueError
        return parsed

    return Parser(allowed, parse)


def whole(least: int, most: int) -> Parser:
    real = number(
        f"a whole number from {least:,} to {most:,}",
        lambda value: least <= value <= most and value.is_integer(),
    )
    return Parser(real.allowed, lambda value: int(real.parse(value)))


def word(*words: str) -> Parser:
    """One of `words`, in any letter case; null is a spelling of `none`."""

    def parse(value: Any) -> str:
        typed = "none" if _is_null(value) else _text(value).casefold()
        squeezed = "".join(letter for letter in typed if letter not in " -_")
        for candidate in words:
            if candidate in (typed, squeezed):
                return candidate
        raise ValueError

    return Parser(" or ".join(filter(None, [", ".join(words[:-1]), words[-1]])), parse)


def _label(value: Any) -> str | None:
    return None if _is_null(value) and value.casefold() != "none" else _text(value)


def _names(value: Any) -> tuple[str, ...]:
    if _is_null(value):
        return ()
    return tuple(dict.fromkeys(map(_text, value if isinstance(value, list) else [value])))


def _pairs(value: Any) -> dict[str, str]:
    if _is_null(value):
        return {}
    if not isinstance(value, dict):
        raise ValueError
    return {str(column): _text(level) for column, level in value.items()}


def _costs(value: Any) -> Costs:
    miss, false_alarm = map(_float, _text(value).replace("：", ":").split(":"))
    if not (0 < miss < math.inf and 0 < false_alarm < math.inf):
        raise ValueError
    return Costs(miss, false_alarm)


# DVC's -S takes the quotes off "None", so that word is left for the target's labels to decide.
LABEL = Parser("one of the target's labels, or null", _label)
NAMES = Parser("a list such as [age, sex]", _names)
PAIRS = Parser("columns and their levels, such as {colour: red}", _pairs)
COSTS = Parser('the costs of a miss and a false alarm such as "5:1"', _costs)
POSITIVE = number("a number above 0", lambda value: 0 < value < math.inf)
TRUTH = Parser(
    "true or false", lambda v: word("true", "yes", "false", "no").parse(v) in ("true", "yes")
)
