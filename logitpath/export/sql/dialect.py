"""What most engines share. Methods take SQL and return SQL, and no cell makes one raise."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from logitpath.columns import forms
from logitpath.errors import UserError

Branches = list[tuple[str, str]]  # of a CASE: each test, and its value
PLAIN = "^-?[0-9]{1,30}([.][0-9]{1,30})?$"
LOWER = dict(zip(ascii_uppercase, ascii_lowercase, strict=True))


def number(value: float) -> str:
    """With an exponent, or most engines would take it for a fixed-point decimal."""
    digits = repr(float(value) + 0.0)
    return digits if "e" in digits else digits + "e0"


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL", of: str = "") -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in branches)
    last = "" if otherwise == "NULL" else f"ELSE {otherwise}"
    return " ".join(filter(None, ("CASE", of, whens, last, "END"))) if whens else otherwise


class Run(NamedTuple):
    """Some of these characters, in any order."""

    characters: str
    fewest: int
    most: int


class Steps:
    """Within one expression, values that are worked out once and then go by a name."""

    def __init__(self, dialect: "Dialect") -> None:
        self.dialect = dialect
        self._values: dict[str, str] = {}

    def let(self, value: str) -> str:
        if self.dialect.repeats:
            return f"({value})"
        self._values[name := f"step{len(self._values) + 1}"] = value
        return name

    def then(self, result: str) -> str:
        return self.dialect.in_turn(self._values, result) if self._values else result


class Dialect:
    only_typed = False  # Reads no number or date from text.
    repeats = False  # Cannot name a value within a row, so works it out at each use.
    folds_names = True
    lateral = False
    every_match = ""  # what makes regexp_replace go on after the first
    fence = ""  # Ends a subquery that is to be computed once, not pasted in at each use.
    quote, double, greatest = '"', "DOUBLE PRECISION", "greatest"

    def name(self, text: str) -> str:
        return self.quote + _without_nul(text).replace(self.quote, self.quote * 2) + self.quote

    def literal(self, text: str) -> str:
        """Invisible characters are spelt out, so that editors leave them alone."""
        parts = [
            self._visible("".join(run)) if visible else self._invisible("".join(run))
            for visible, run in groupby(_without_nul(text), str.isprintable)
        ] or ["''"]
        return parts[0] if len(parts) == 1 else self._joined(parts)

    def _visible(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def _invisible(self, text: str) -> str:
        return self._joined([f"chr({ord(each)})" for each in text])

    def _joined(self, parts: list[str]) -> str:
        return f"({'||'.join(parts)})"

    def in_turn(self, values: Mapping[str, str], result: str) -> str:
        tables, before = [], ""
        for name, value in values.items():
            select = f"*, {value} AS {name} FROM {before}" if before else f"{value} AS {name}"
            tables.append(f"{(before := name + 's')} AS (SELECT {select} {self.fence})")
        return f"(WITH {', '.join(tables)} SELECT {result} FROM {before})"

    def at_once(self, values: Mapping[str, str], table: str, result: str) -> str:
        """`result` calls each value `table.name`."""
        columns = ",".join(f"\n      {value} AS {name}" for name, value in values.items())
        return f"(SELECT {result}\n    FROM (SELECT{columns} {self.fence}) AS {table})"

    def lookup(self, key: str, pairs: Branches) -> str:
        return case(pairs, of=key)

    def pick(self, position: str, values: Sequence[str]) -> str:
        return case(((str(at), value) for at, value in enumerate(values)), of=position)

    def to_double(self, value: str) -> str:
        return f"CAST({value} AS {self.double})"

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT)"

    def is_number(self, cell: str) -> str:
        """Whether it is stored as a number or a boolean."""
        raise NotImplementedError

    def stored_number(self, cell: str) -> str:
        """NULL for NaN."""
        return f"nullif(TRY_CAST({cell} AS DOUBLE), CAST('NaN' AS DOUBLE))"

    def number_text(self, cell: str) -> str:
        """Of a stored number: 3, not 3.0, and nothing for NaN."""
        return self.substitute(self.text(cell), "[.]0+$|^(nan|NaN)$", "")

    def stored_seconds(self, cell: str) -> Branches:
        """Since 1970, where the cell is stored as a date or a time."""
        return []

    def is_plain(self, cell: str) -> str:
        """Whether it is text that CAST reads as we do, given a decimal point."""
        return self.matches(self.text(cell), PLAIN)

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {self.literal(pattern)})"

    def substitute(self, text: str, pattern: str, new: str) -> str:
        pattern, new = self.literal(pattern), self.literal(new)
        return f"regexp_replace({text}, {pattern}, {new}{self.every_match})"

    def groups(self, steps: Steps, text: str, pattern: str) -> list[str]:
        """Each is NULL where it, or the whole, does not match."""
        found = steps.let(f"regexp_match({text}, {self.literal(pattern)})")
        return [f"{found}[{at + 1}]" for at in range(re.compile(pattern).groups)]

    def runs(self, steps: Steps, text: str, runs: list[Run]) -> list[str]:
        """The text cut into these runs; NULL if it is anything else."""
        pattern = "".join(f"([{re.escape(of)}]{{{fewest},{most}}})" for of, fewest, most in runs)
        return self.groups(steps, text, f"^{pattern}$")

    def iso_groups(self, steps: Steps, text: str) -> list[str]:
        return self.groups(steps, text, forms.ISO_PATTERN)

    def trim(self, text: str) -> str:
        if self.only_typed:  # Their trim is for spaces, or for a whole string.
            return self.substitute(text, forms.PADDED_ENDS, "")
        return f"trim({text}, {self.literal(forms.PRINTABLE_PADDING)})"

    def tidy(self, steps: Steps, text: str) -> str:
        return self.substitute(text, f"[{forms.BLANKS}]+", " ")

    def lower(self, steps: Steps, text: str) -> str:
        """Of A–Z alone."""
        return self.translate(steps, text, LOWER)

    def translate(self, steps: Steps, text: str, swaps: Mapping[str, str]) -> str:
        """Replace single characters; those mapped to nothing are dropped."""
        old = "".join(sorted(swaps, key=lambda each: not swaps[each]))
        return f"translate({text}, {self.literal(old)}, {self.literal(''.join(swaps.values()))})"

    def replace_each(self, steps: Steps, text: str, swaps: Iterable[tuple[str, str]]) -> str:
        for count, (old, new) in enumerate(swaps, 1):
            text = f"replace({text}, {self.literal(old)}, {self.literal(new)})"
            text = text if count % 7 else steps.let(text)  # SQLite's parser is shallow.
        return text

    def written_number(self, steps: Steps, text: str, decimal: str, literal: bool) -> str:
        """Where the text matches `forms.number_pattern`, its number, whatever its units."""
        dropped = dict.fromkeys(forms.UNITS + forms.group_marks(decimal) + ")", "")
        bare = steps.let(self.translate(steps, text, {"(": "-", decimal: "."} | dropped))
        minus_last = case([(f"{bare} LIKE '%-'", "-1")], "1")
        value = f"{minus_last} * {self.to_double(self.substitute(bare, '-$', ''))}"
        # PostgreSQL raises where a number overflows or underflows.
        extreme = self.matches(text, "[eE][-+]?0*(2[5-9]|[3-9][0-9]|[1-9][0-9]{2,})[0-9]|.{50}")
        matches = self.matches(text, forms.number_pattern(decimal, literal))
        return case([(f"{matches} AND NOT {extreme}", value)])


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise UserError(f"SQL cannot hold the NUL character in {text!r}. Remove it and fit again.")
    return text
