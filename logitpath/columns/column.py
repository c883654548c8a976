"""A column: all that is needed to read its cells again."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

MISSING = "(missing)"
OTHER = "(other)"


@dataclass
class Column:
    """All that is needed to read the column's cells again; `values.py` has the rules."""

    name: str
    kind: Literal["number", "category"]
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
    spelling: Literal["exact", "caseless", "boolean", "number"] = "exact"
    # Texts that look just like a level but are typed otherwise, and the level's own text.
    aliases: dict[str, str] = field(default_factory=dict)
    # The level that the user chose to compare the others with.
    reference: str | None = None
    ordered: bool = False  # whether the levels plainly run from low to high
    label: str | None = None  # what to call the column in a report
    step: float | None = None  # the change in a number for which to state its effect
    literal: bool = False  # cells are read by the rules of format 1, where 23% is 23

    def to_json(self) -> dict[str, Any]:
        """Only what differs from the defaults."""
        return {key: value for key, value in vars(self).items() if value != _PLAIN[key]}


_PLAIN = vars(Column("", "number")) | {"name": None, "kind": None}


def is_date_format(text: str) -> bool:
    fields = re.findall("%(.?)", text)
    return 0 < len(fields) == len(set(fields)) and set(fields) <= set("aAbBdfGHIjmMpSuUVwWyYzZ%")


def spelt_as_in(present: Collection[str], names: Sequence[str]) -> list[str]:
    """Each name as it is or, if it is present in just one other letter case, in that."""
    if (known := set(present)).issuperset(names):
        return list(names)
    others = known.difference(names)
    folded = Counter(name.casefold() for name in (*others, *set(names)))
    recased = {name.casefold(): name for name in others if folded[name.casefold()] == 2}
    return [name if name in known else recased.get(name.casefold(), name) for name in names]
