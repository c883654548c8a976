"""Decide each column's type from the whole table's evidence: number, date or category."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from logitpath.columns.column import Column
from logitpath.columns.forms import NUMBER_GAPS
from logitpath.columns.values import parse_number
from logitpath.errors import UserError
from logitpath.preparing.guessing.dates import date_format
from logitpath.preparing.guessing.survey import Tally

# With more different values than this, a column that nearly reads as numbers or dates is not
# taken for a category unasked.
FEW_VALUES = 20
STRAY_SHARE = 0.05
DAYS_IN_A_MONTH = 31
_MEASURE = re.compile(r"[<>≤≥~=]?\s*[-+]?\d[\d.,]*\s*\D{0,6}|(?:USD|EUR|GBP|CHF|RMB|CNY|R\$) ?\d.*")


@dataclass
class Evidence:
    tally: Tally
    separator: str | None  # None for Parquet
    decimal: str | None  # these three as the user set them
    date_format: str | None
    missing: list[str]

    @cached_property
    def numeric(self) -> np.ndarray:
        """The columns whose every filled cell is a number."""
        tally = self.tally
        return (tally.filled > 0) & (np.maximum(tally.point, tally.comma) == tally.filled)

    @cached_property
    def certain(self) -> np.ndarray:
        return self.numeric & (self.tally.padded == 0)

    @cached_property
    def exports_gaps(self) -> bool:
        return bool(self.tally.exported[self.numeric].any())

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that number columns are seen to use."""
        tally = self.tally
        seen = {".": tally.pointed > 0, ",": tally.comma > tally.point}
        mostly_numbers = tally.either > 0.9 * tally.filled
        return {mark for mark, where in seen.items() if (where & mostly_numbers).any()}

    @property
    def doubts_points(self) -> bool:
        """Whether 1.234 could be a thousand and more."""
        return "," in {self.decimal, *self.marks} or (self.separator == ";" and not self.marks)

    def decimal_of(self, index: int) -> str | None:
        """The column's own evidence decides, then the user, then the other columns."""
        tally = self.tally
        if tally.comma[index] > tally.point[index]:
            return ","
        if tally.pointed[index] or (tally.plain[index] and self.separator is None):
            return "."
        if self.decimal or len(self.marks) == 1:
            return self.decimal or min(self.marks)
        if (tally.commaed[index] and self.separator not in (",", None)) or (
            tally.dotted[index] and self.doubts_points
        ):
            return None
        return "."

    def number(self, index: int, name: str) -> Column:
        decimal = self.decimal_of(index)
        if decimal is None:
            example = "1,234" if self.tally.commaed[index] else "1.234"
            raise UserError(
                f'Column "{name}" holds numbers like {example}, where the mark could stand for '
                'decimals or for thousands. Set prepare.decimal to "." or ",".'
            )
        return Column(name, "number", decimal=decimal, missing=self.missing)

    def measure(self, index: int, name: str, words: Counter[str]) -> Column | None:
        """A number or date column, or None for a category. Its stray words are refused later."""
        tally = self.tally
        filled = tally.filled[index]
        if not filled or not (self.date_format or any(map(re.compile(r"\d").search, words))):
            return None
        known = [w for w in words if w.lower() not in NUMBER_GAPS and w.lower() not in self.missing]
        if tally.dated[index] > filled / 2 or self.date_format:
            dated = tally.dated[index] > filled / 2
            form = date_format(name, known, self.date_format, guess=dated)
            if form:
                return Column(name, "number", date_format=form, missing=self.missing)
            if dated and len(known) > 3 * FEW_VALUES:
                raise UserError(
                    f'Column "{name}" holds dates or times, such as "{min(known)}", in a form that '
                    "is not known. Set prepare.date_format, or list it in prepare.drop or "
                    "prepare.categorical."
                )
        if tally.either[index] < filled / 2:
            with_units = sum(bool(_MEASURE.fullmatch(word)) for word in islice(known, 1000))
            lost = len(known) > FEW_VALUES and with_units > 0.9 * min(len(known), 1000)
            # Digits and a letter, all different, make an identifier.
            coded = len(known) > 0.99 * filled and all(map(str.isalnum, islice(known, 1000)))
            return self.number(index, name) if lost and not coded else None
        if tally.padded[index] and self._are_codes(index, known):
            return None
        return self.number(index, name) if self._spoilt(index, known) else None

    def _are_codes(self, index: int, words: list[str]) -> bool:
        """Codes are all of one length or often padded with zeros, unlike an age typed 07."""
        lengths = set(map(len, words))
        if not all(map(str.isalnum, words)) or (max(lengths) <= 2 and len(words) > DAYS_IN_A_MONTH):
            return False
        return (
            len(lengths) == 1 or self.tally.padded[index] > STRAY_SHARE * self.tally.filled[index]
        )

    def _spoilt(self, index: int, words: list[str]) -> bool:
        """Whether these are numbers with stray words, unlike grades (1, 2, 3+) or tickets."""
        filled = self.tally.filled[index]
        strays = filled - self.tally.either[index]
        if strays <= max(1, STRAY_SHARE * filled):
            return True
        decimal = self.decimal_of(index) or "."
        numbers = [n for word in words if (n := parse_number(word, decimal)) is not None]
        if len(numbers) <= FEW_VALUES:
            return any(number % 1 for number in numbers) and len(numbers) > 5
        return len(words) - len(numbers) <= 5 or any(number % 1 for number in numbers)
