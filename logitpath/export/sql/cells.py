"""The rules of `columns/values.py` in SQL, for a cell that may be stored as text or as any type."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from logitpath.columns import forms, values
from logitpath.columns.column import Column
from logitpath.columns.gaps import gap_places
from logitpath.columns.inputs import UNSEEN, code_reader
from logitpath.export.sql.dates import SECONDS_PER_DAY, formatted_seconds, iso_seconds
from logitpath.export.sql.dialect import Dialect, Steps, case, number

ROW = "raw"
STRAY = "1e308"  # or beyond
SOME_CELL = "\0"  # which no query holds
_READINGS: dict[tuple[str, Dialect, bool], str] = {}
# What loaders turn into booleans.
BOOLEAN_WORDS = {"true": ("true", "t", "y", "yes", "1"), "false": ("false", "f", "n", "no", "0")}


@dataclass(frozen=True)
class Cell:
    column: Column
    dialect: Dialect
    typed: bool  # Numbers and dates are not stored as text, so the query need not parse them.
    own_codes: Sequence[float] = ()  # gaps that `number` leaves as they are

    @property
    def _raw(self) -> str:
        # Qualified, since SQLite takes a bare quoted name that it cannot find for a string.
        return f"{ROW}.{self.dialect.name(self.column.name)}"

    def number(self) -> str:
        """Its number or its days since 1970, NULL for a gap, or STRAY."""
        dialect, column, raw = self.dialect, self.column, self._raw
        branches = [(f"{raw} IS NULL", "NULL")]
        if column.date_format:
            days = [(test, f"{s} / {SECONDS_PER_DAY}") for test, s in dialect.stored_seconds(raw)]
            return case(branches + days, STRAY if dialect.only_typed else self._from_text())
        branches.append((dialect.is_number(raw), dialect.stored_number(raw)))
        if column.decimal == "." and not self.typed:
            branches.append((dialect.is_plain(raw), dialect.to_double(dialect.text(raw))))
        value = case(branches, STRAY if self.typed else self._from_text())
        if codes := [n for n in values.gap_numbers(column) if n not in self.own_codes]:
            steps = Steps(dialect)
            value = steps.let(value)
            return steps.then(
                case([(f"{value} IN ({','.join(map(number, codes))})", "NULL")], value)
            )
        return value

    def _from_text(self) -> str:
        # Thousands of columns may share their rules, so the reading is written once for them all.
        rules = repr(replace(self.column, name="", usual=[], label=None, step=None))
        if (key := (rules, self.dialect, self.typed)) not in _READINGS:
            _READINGS[key] = self._reading_of(SOME_CELL)
        return _READINGS[key].replace(SOME_CELL, self._raw)

    def _reading_of(self, cell: str) -> str:
        dialect, column, steps = self.dialect, replace(self.column, usual=[]), Steps(self.dialect)
        text = steps.let(dialect.trim(dialect.text(cell)))
        if form := column.date_format:
            # ISO text is typed enough, unless the column's own looks like it with the day first.
            own = form != forms.ISO and (not self.typed or re.match("%Y.%d", form))
            seconds = [formatted_seconds(steps, text, form)] if own else []
            seconds.append(iso_seconds(steps, text))
            value = ", ".join(f"({each}) / {SECONDS_PER_DAY}" for each in seconds)
        else:
            value = self._written_number(steps, text)
        read = values.number_reader(column)
        _, markers = values.spellings(replace(column, spelling="number", literal=False))
        plain = (m for m in markers if math.isnan(read(m)))
        # A gap code is read as a number, since it may have an effect of its own.
        gaps = ",".join(dialect.literal(m) for m in plain if gap_places(np.array(read(m))) < 0)
        is_gap = f"{dialect.lower(steps, text)} IN ({gaps})"
        return steps.then(case([(is_gap, "NULL")], f"coalesce({value}, {STRAY})"))

    def _written_number(self, steps: Steps, text: str) -> str:
        text = steps.let(self.dialect.translate(steps, text, forms.NUMBER_SWAPS))
        value = self.dialect.written_number(steps, text, self.column.decimal, self.column.literal)
        hundreds = case([(f"{text} LIKE '%!%%' ESCAPE '!'", "100")], "1")
        return value if self.column.literal else f"{value} / {hundreds}"

    def code(self) -> str:
        """Its position in `column.levels`, or UNSEEN."""
        dialect, column, raw, steps = self.dialect, self.column, self._raw, Steps(self.dialect)
        codes = {level: code for code, level in enumerate(column.levels)}
        is_number = dialect.is_number(raw)
        text = case([(is_number, dialect.number_text(raw))], dialect.trim(dialect.text(raw)))
        text = steps.let(f"coalesce({text}, '')")

        def look_up(key: str, levels: dict[str, str]) -> str:
            pairs = [(each, str(codes.get(level, UNSEEN))) for each, level in levels.items()]
            return dialect.lookup(key, pairs)

        ways = []
        if truths := self._truths():
            ways.append(case([(is_number, look_up(text, truths))]))
        if numbered := values.numbered_levels(column):
            value = case(
                [(is_number, dialect.stored_number(raw))], self._written_number(steps, text)
            )
            ways.append(look_up(value, {number(n): level for n, level in numbered.items()}))
        text = text if column.literal else steps.let(dialect.tidy(steps, text))
        exact, folded = values.spellings(column)
        folded = {each: level for each, level in folded.items() if level in codes}
        keys = {text: exact, dialect.lower(steps, text): folded}
        if column.literal:  # Format 1 took any mix of cases that the engine knows.
            keys[f"lower({text})"] = folded
        for key, levels in keys.items():
            ways.append(look_up(key, {dialect.literal(t): level for t, level in levels.items()}))
        return steps.then(f"coalesce({', '.join(ways)}, {UNSEEN})")

    def _truths(self) -> dict[str, str]:
        """A column of yes and no may have been loaded as booleans."""
        read = code_reader(self.column)
        return {
            f"'{truth}'": level
            for truth, words in BOOLEAN_WORDS.items()
            for level in self.column.levels
            if level.lower() in words and read(truth) == UNSEEN
        }
