"""A column as the settings, or else the file, describe it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from logitpath.columns.column import Column
from logitpath.columns.inputs import code_reader
from logitpath.columns.values import parse_number, text_of
from logitpath.params.settings import Prepare
from logitpath.preparing.guessing.levels import category, named_level, put_in_order
from logitpath.preparing.guessing.survey import Survey
from logitpath.reading.pieces import Declared

_NOTHING = Declared()


@dataclass
class Told:
    settings: Prepare
    declared: dict[str, Declared]

    def of(self, name: str, key: str) -> Any:
        return self.settings.columns.get(name, {}).get(key)

    def levels(self, name: str) -> tuple[str, ...]:
        return self.declared.get(name, _NOTHING).levels

    def gaps(self, name: str) -> list[str]:
        own = self.of(name, "missing") or ()
        return [text_of(text).lower() for text in (*self.settings.missing, *own)]

    def coded(self) -> set[str | None]:
        """The columns whose spelling matters, though they may look like numbers."""
        dates = (name for name in self.settings.columns if self.of(name, "type") == "date")
        return {
            self.settings.target,
            self.settings.group,
            *dates,
            *filter(self.levels, self.declared),
        }

    def lacks_codes(self, column: Column) -> bool:
        """Whether its gap codes are to be guessed. A list of words alone says nothing of them."""
        own = self.of(column.name, "missing")
        told = own is not None and (not own or any(parse_number(t, ".") is not None for t in own))
        return not told and not column.date_format

    def number(self, name: str, decimal: str) -> Column:
        column = Column(name, "number", decimal=decimal)
        if self.settings.missing or name in self.settings.columns or name in self.declared:
            column.missing, column.label = self.gaps(name), self._label(name)
            column.step = self.of(name, "step")
        return column

    def category(
        self, name: str, words: Counter[str], found: Survey, label: bool = False
    ) -> tuple[Column, dict[str, int]]:
        """The column, and each word's code. `label`: it is the target."""
        column = category(name, words, found.decimal, self.gaps(name), found.exported, label)
        column.label, natural = self._label(name), column.levels
        if order := self.of(name, "levels"):
            if others := put_in_order(column, order):
                for level in order:  # With some left over, one that no row has is likely mistyped.
                    named_level(column, level, "columns")
            column.reference, column.ordered = column.levels[0], not others
        elif order := self.levels(name):
            put_in_order(column, order)
            column.ordered = self.declared[name].ordered or (
                column.ordered and natural == column.levels
            )
        if name in self.settings.reference and not label:
            column.reference = named_level(column, self.settings.reference[name], "reference")
        return column, dict(zip(words, map(code_reader(column), words), strict=True))

    def _label(self, name: str) -> str | None:
        return self.of(name, "label") or self.declared.get(name, _NOTHING).label or None
