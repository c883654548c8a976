"""The parser of `prepare.columns`."""

from typing import Any

from logitpath.errors import UserError, nearest
from logitpath.params.values import NAMES, POSITIVE, Parser, optional, text, word

_LIST = Parser("a list such as [a, b]", lambda value: list(NAMES.parse(value)))
_KEYS = {
    "type": word("number", "category", "date"),
    "missing": _LIST,
    "levels": _LIST,
    "label": text("a text"),
    "step": POSITIVE,
}


def _columns(value: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(value, dict) or not all(isinstance(own, dict) for own in value.values()):
        raise ValueError
    return {str(name): _column(name, own) for name, own in value.items()}


def _column(name: str, typed: dict[str, Any]) -> dict[str, Any]:
    own = {}
    for key, value in typed.items():
        if key not in _KEYS:
            hint = nearest(key, _KEYS) or f" Use {', '.join(_KEYS)}."
            raise UserError(f"Unknown key prepare.columns.{name}.{key}.{hint}")
        try:
            own[str(key)] = optional(_KEYS[key]).parse(value)
        except ValueError:
            raise UserError(f"prepare.columns.{name}.{key} must be {_KEYS[key].allowed}.") from None
    if own.get("levels") and own.get("type") in ("number", "date"):
        raise UserError(f"prepare.columns.{name} has levels, so its type can only be category.")
    return {key: value for key, value in own.items() if value is not None}


_SOME = Parser("columns and their settings, such as {age: {missing: [999]}}", _columns)
COLUMNS = Parser(_SOME.allowed, lambda value: optional(_SOME).parse(value) or {})
