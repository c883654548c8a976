"""A column: all that is needed to read its cells again."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

MISSING = "(missing)"
OTHER = "(other)"

Kind = Literal["number", "category"]
Spelling = Literal["exact", "caseless", "boolean", "number"]

# What format 1 allowed in a date's format, as `strptime` spells it.
_SHORTHANDS = {"%F": "%Y-%m-%d", "%D": "%m/%d/%y", "%T": "%H:%M:%S", "%R": "%H:%M", "%.f": ".%f"}
_SHORTHANDS |= {"%e": "%d", "%-d": "%d", "%-m": "%m", "%-H": "%H", "%:z": "%z"}


@dataclass
class Column:
    """All that is needed to read the column's cells again; `values.py` has the rules."""

    name: str
    kind: Kind
    # In their natural order, with MISSING last if any cell is empty.
    levels: list[str] = field(default_factory=list)
    decimal: str = "."
    # Set for a date, which is a number: days since 1970-01-01, with the time of day as a fraction.
    date_format: str | None = None
    # Lower-case texts that mean "not known" here, besides those that do in any column of its kind.
    missing: list[str] = field(default_factory=list)
    # Two bounds. A run of nines or eights that is not strictly between them is a gap too.
    usual: list[float] = field(default_factory=list)
    # Which texts are one level: equal ones, or those equal in lower case, as truth or as numbers.
    spelling: Spelling = "exact"
    # Texts that look just like a level but are typed otherwise, and the level's own text.
    aliases: dict[str, str] = field(default_factory=dict)
    # The level that the user chose to compare the others with.
    reference: str | None = None
    ordered: bool = False  # whether the levels plainly run from low to high
    label: str | None = None  # what to call the column in a report
    step: float | None = None  # the change in a number for which to state its effect
    whole_percents: bool = False  # 23% is 23, not 0.23
    literal: bool = False  # levels and dates are read by the rules of format 1

    def to_json(self) -> dict[str, Any]:
        """Only what differs from the defaults."""
        return {key: value for key, value in vars(self).items() if value != _PLAIN[key]}

    @classmethod
    def from_json(cls, entry: Any) -> "Column":
        """Raises ValueError, naming the key, for what `to_json` could not have written."""
        if not isinstance(entry, dict):
            raise ValueError('"column" has a value that no model has')
        for key, value in ({"name": None, "kind": None} | entry).items():
            if key not in _SOUND or not _SOUND[key](value):
                raise ValueError(f'"{key}" has a value that no model has')
        return cls(**entry)

    @classmethod
    def from_format_1(cls, entry: Any) -> "Column":
        if isinstance(entry, dict) and isinstance(form := entry.get("date_format"), str):
            spelt = re.sub("%[-.:]?.", lambda found: _SHORTHANDS.get(found[0], found[0]), form)
            entry = entry | {"date_format": spelt}
        column = cls.from_json(entry)
        column.whole_percents = column.literal = True
        return column


def _all(kind: type | tuple[type, ...], values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def is_date_format(text: Any) -> bool:
    fields = re.findall("%(.?)", text) if isinstance(text, str) else []
    return 0 < len(fields) == len(set(fields)) and set(fields) <= set("aAbBdfGHIjmMpSuUVwWyYzZ%")


_PLAIN = vars(Column("", "number")) | {"name": None, "kind": None}
_SOUND: dict[str, Callable[[Any], bool]] = {
    "name": lambda v: isinstance(v, str),
    "kind": lambda v: v in get_args(Kind),
    "levels": lambda v: _all(str, v) and len(set(v)) == len(v),
    "decimal": lambda v: v in (".", ","),
    "date_format": lambda v: v is None or is_date_format(v),
    "missing": lambda v: _all(str, v),
    "usual": lambda v: _all((int, float), v) and len(v) in (0, 2),
    "spelling": lambda v: v in get_args(Spelling),
    "aliases": lambda v: isinstance(v, dict) and _all(str, list(v.values())),
    "step": lambda v: v is None or (isinstance(v, int | float) and v > 0),
    **dict.fromkeys(("reference", "label"), lambda v: isinstance(v, str | None)),
    **dict.fromkeys(("ordered", "whole_percents", "literal"), lambda v: isinstance(v, bool)),
}


def spelt_as_in(present: Collection[str], names: Sequence[str]) -> list[str]:
    """Each name as it is or, if it is present in just one other letter case, in that."""
    known = set(present)
    others = known.difference(names)
    folded = Counter(name.casefold() for name in (*others, *set(names)))
    recased = {name.casefold(): name for name in others if folded[name.casefold()] == 2}
    return [name if name in known else recased.get(name.casefold(), name) for name in names]
