"""A value as it is typed after `-S`: a word, "quoted text", [a,list] or {a:mapping}.

A word is taken as it stands, so `01`, `${x}`, `是` and `C:\\new.csv` need no quotes.
"""

import re
from typing import Any

from logitpath.params.values import Bare

QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""", re.DOTALL)
# Backslashes are themselves, except before a quote.
ESCAPES = re.compile(r"""(\\+)(["']|\Z)""")


def alternatives(text: str) -> list[Any]:
    """The values between the outermost commas. Raises ValueError."""
    return [_value(part) for part in split(text, ",")]


def spelt(value: Any) -> str:
    """What `alternatives` reads back as this one value."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{spelt(key)}:{spelt(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(spelt, value)) + "]"
    if not isinstance(value, str):
        return "null" if value is None else str(value)
    plain = re.fullmatch(r"[^\s,:'\"()[\]{}\\]+( [^\s,:'\"()[\]{}\\]+)*", value)
    as_typed = isinstance(value, Bare) and len(split(value, ",")) == 1
    if as_typed or (plain and not Bare(value).is_null):
        return value
    return '"' + ESCAPES.sub(lambda m: m[1] * 2 + m[2], value).replace('"', '\\"') + '"'


def split(text: str, mark: str) -> list[str]:
    """At each `mark` that is outside quotes and brackets."""
    parts, start, depth, position = [], 0, 0, 0
    while position < len(text):
        letter, before = text[position], text[start:position].rstrip()[-1:]
        if before in "[{,:." and (quoted := QUOTED.match(text, position)):
            position = quoted.end()
            continue
        if letter in "([{":
            depth += 1
        elif letter in ")]}":
            depth = max(depth - 1, 0)
        elif letter == mark and not depth and before != "\\":
            parts.append(text[start:position])
            start = position + 1
        position += 1
    return [*parts, text[start:]]


def word(text: str) -> str:
    """Without its quotes, or else as `Bare`."""
    text = text.strip()
    if QUOTED.fullmatch(text):
        return ESCAPES.sub(lambda m: m[1][: len(m[1]) // 2] + m[2], text[1:-1])
    return Bare(re.sub(r"\\([, ])", r"\1", text))


def _value(text: str) -> Any:
    text = text.strip()
    if not text.startswith(("[", "{")):
        return word(text)
    if text[0] + text[-1] not in ("[]", "{}"):
        raise ValueError
    items = [item for item in split(text[1:-1], ",") if item.strip()]
    if text[0] == "[":
        return [word(item) if _is_name(item) else _value(item) for item in items]
    mapping = {}
    for item in items:
        colon = ":" if len(split(item, ":")) > 1 else "："
        name, first, *rest = split(item, colon)
        mapping[word(name)] = _value(colon.join([first, *rest]))
    return mapping


def _is_name(item: str) -> bool:
    """Such as `[mg] dose`, which only starts like a list."""
    return not item.rstrip().endswith(("]", "}"))
