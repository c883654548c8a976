"""What one cell adds to a score: the rules of `columns/values.py`, in SQL.

A cell that Python would refuse, such as a word in a number column, adds NULL.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from logitpath.columns import forms, values
from logitpath.columns.column import MISSING, Column
from logitpath.export.sql.dialects import Dialect, case, name, number

ROW = "raw"
# What DuckDB's and PostgreSQL's loaders turn into booleans.
BOOLEAN_WORDS = {"true": {"t", "y", "yes"}, "false": {"f", "n", "no"}}


@dataclass(frozen=True)
class Cell:
    column: Column
    dialect: Dialect
    typed: bool  # Numbers and dates are not stored as text, so the query need not parse them.

    def number(self, fill: float) -> str:
        return self._number_effect("1", number(fill))

    def gap(self) -> str:
        return self._number_effect("0", "1")

    @property
    def _raw(self) -> str:
        # Qualified, since SQLite takes a bare quoted name that it cannot find for a string.
        return f"{ROW}.{name(self.column.name)}"

    @property
    def _untrimmed(self) -> str:
        return f"CAST({self._raw} AS TEXT)"

    @property
    def _text(self) -> str:
        return self.dialect.trim(self._untrimmed, forms.PADDING)

    def _is_gap(self, markers: Iterable[str]) -> str:
        texts = dict.fromkeys(form for m in (*markers, *self.column.missing) for form in _lower(m))
        return f"lower({self._text}) IN ({','.join(map(self.dialect.text, texts))})"

    def _number_effect(self, coef: str, missing: str) -> str:
        if self.column.date_format is None:
            return self._by_number(lambda value: f"{coef} * {value}", missing)
        gaps = [f"{self._raw} IS NULL", self._is_gap(forms.NUMBER_GAPS)]
        days = self.dialect.iso_days(self._text)
        if not self.typed:
            own = self.dialect.formatted_days(self._text, self.column.date_format)
            # ISO goes first, as typed dates arrive in it, unless it would swap day and month.
            swapped = self.column.date_format.startswith("%Y-%d")
            days = case([(self.dialect.is_text(self._raw), own)], days) if swapped else days
            days = f"coalesce({days}, {own})"
        return case([(" OR ".join(gaps), missing)], f"{coef} * {days}")

    def _by_number(self, effect: Callable[[str], str], missing: str) -> str:
        """`effect` of the cell's value as a number, whether it is stored as one or as text."""
        dialect, decimal = self.dialect, self.column.decimal
        codes = [*map(number, values.gap_codes(self.column))]

        def unless_gap(value: str, gaps: list[str]) -> str:
            return case(((gap, missing) for gap in gaps), effect(value), of=value)

        stored = unless_gap(f"CAST({self._raw} AS DOUBLE PRECISION)", [*dialect.nans, *codes])
        branches = [
            (f"{self._raw} IS NULL", missing),
            (f"NOT {dialect.is_text(self._raw)}", stored),
        ]
        if not self.typed:
            thousands = "," if decimal == "." else "."
            swaps = dict.fromkeys(forms.UNITS + ")" + forms.group_marks(decimal), "")
            swaps |= {
                old: swaps.get(new, new) for old, new in (forms.NUMBER_SWAPS | {"(": "-"}).items()
            }
            swaps |= {",": "."} if decimal == "," else {}
            unmarked = f"{self._untrimmed} NOT LIKE '%{thousands}%'"
            readable = f"{unmarked} OR {dialect.is_grouped(self._untrimmed, thousands)}"
            parsed = dialect.to_number(dialect.bare_number(self._text, swaps))
            if not self.column.whole_percents:
                percent = " OR ".join(f"{self._untrimmed} LIKE '%!{c}%' ESCAPE '!'" for c in "%％")
                parsed += " / " + case([(percent, "100")], "1")
            branches.append((self._is_gap(forms.NUMBER_GAPS), missing))
            branches.append((readable, unless_gap(parsed, codes)))
        return case(branches)

    def level(self, by_level: Mapping[str, float], otherwise: float) -> str:
        column, unseen = self.column, number(otherwise)
        effects = {level: number(by_level.get(level, otherwise)) for level in column.levels}
        missing = effects.pop(MISSING, unseen)
        if column.spelling == "number":
            numbered = [(values.parse_number(level, "."), e) for level, e in effects.items()]
            known = [(number(value), effect) for value, effect in numbered if value is not None]
            cell = replace(self, typed=False)  # Codes are often stored as text, even so.
            effect = cell._by_number(lambda value: self.dialect.lookup(value, known), missing)
            words = {
                level: e for level, e in effects.items() if values.parse_number(level, ".") is None
            }
            return f"coalesce({effect}, {self._by_text(words, unseen)})"
        gaps = f"{self._raw} IS NULL OR {self._is_gap((*forms.CATEGORY_GAPS, MISSING))}"
        return case([(gaps, missing), *self._by_truth(effects)], self._by_text(effects, unseen))

    def _by_text(self, effects: dict[str, str], unseen: str) -> str:
        operand, level_of = self._text, values.level_reader(self.column)
        texts = (*effects, *self.column.aliases, *forms.TRUTH)
        effects = {text: effects[level_of(text)] for text in texts if level_of(text) in effects}
        if self.column.spelling in ("caseless", "boolean"):
            effects = {form: effect for text, effect in effects.items() for form in _lower(text)}
            operand = f"lower({operand})"
        pairs = [(self.dialect.text(text), effect) for text, effect in effects.items()]
        return self.dialect.lookup(operand, pairs, unseen) if pairs else unseen

    def _by_truth(self, effects: dict[str, str]) -> list[tuple[str, str]]:
        """A column of yes and no may have been loaded as booleans."""
        typed = f"NOT {self.dialect.is_text(self._raw)}"
        return [
            (f"{typed} AND {self._untrimmed} = '{truth}'", effect)
            for truth, words in BOOLEAN_WORDS.items()
            for level, effect in effects.items()
            if level.lower() in words
        ]


def _lower(text: str) -> list[str]:
    """What `lower` makes of the usual spellings: in SQLite, and some locales, it knows only A–Z."""
    by_letter = "".join(letter.lower()[0] for letter in text)  # not Python's way with İ and Σ
    spellings = (text.lower(), by_letter, text, text.upper(), text.title(), text.capitalize())
    return list(dict.fromkeys(spelling.encode().lower().decode() for spelling in spellings))
