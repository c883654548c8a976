"""Where the three engines differ. Methods take and return SQL; unreadable text gives NULL."""

import re
from collections.abc import Iterable
from string import ascii_letters

from logitpath.errors import UserError

SECONDS_PER_DAY = 86_400
BARE_NUMBER = "^[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?$"
POSTGRESQL_FIELDS = {"Y": "YYYY", "y": "YY", "m": "MM", "b": "Mon", "B": "Month", "d": "DD"}
POSTGRESQL_FIELDS |= {
    "H": "HH24",
    "I": "HH12",
    "M": "MI",
    "S": "SS",
    "p": "AM",
    "a": "Dy",
    "A": "Day",
}


def name(text: str) -> str:
    return '"' + _without_nul(text).replace('"', '""') + '"'


def number(value: float) -> str:
    """With an exponent, or DuckDB would take it for a fixed-point decimal."""
    digits = repr(float(value) + 0.0)
    return digits if "e" in digits else digits + "e0"


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL", of: str = "") -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in branches)
    if not whens:
        return otherwise
    last = "" if otherwise == "NULL" else f"ELSE {otherwise}"
    return " ".join(filter(None, ("CASE", of, whens, last, "END")))


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise UserError(f"SQL cannot hold the NUL character in {text!r}. Remove it and fit again.")
    return text


class Dialect:
    """What DuckDB and PostgreSQL share."""

    greatest = "greatest"
    # Ends a subquery that is to be computed once, not pasted in wherever its result is used.
    fence = ""
    # Typed values that are gaps, besides NULL.
    nans: tuple[str, ...] = ("'NaN'",)
    folds_names = True

    def text(self, value: str) -> str:
        return "'" + _without_nul(value).replace("'", "''") + "'"

    def characters(self, value: str) -> str:
        """As `text`, but with invisible characters spelt out, so that editors leave them alone."""
        parts = [self.text(visible)] if (visible := "".join(filter(str.isprintable, value))) else []
        return "||".join(parts + [f"chr({ord(c)})" for c in value if not c.isprintable()])

    def trim(self, text: str, characters: str) -> str:
        return f"trim({text}, {self.characters(characters)})"

    def bare_number(self, text: str, swaps: dict[str, str]) -> str:
        """Replace single characters; those mapped to nothing are dropped."""
        kept = {old: new for old, new in swaps.items() if new}
        dropped = "".join(old for old in swaps if old not in kept)
        sources = self.characters("".join(kept) + dropped)
        return f"translate({text}, {sources}, {self.text(''.join(kept.values()))})"

    def is_grouped(self, text: str, mark: str) -> str:
        """Whether a thousands mark stands where one can, rather than being a decimal mark."""
        return self.matches(text, f"[1-9].*[{mark}][0-9]{{3}}([^0-9]|$)")

    def lookup(self, key: str, pairs: list[tuple[str, str]], otherwise: str = "NULL") -> str:
        return case(pairs, otherwise, of=key)

    def iso_days(self, text: str) -> str:
        day, time = "^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}", "[ T][0-9:.]+"
        zoned = self.matches(text, f"{day}{time} ?(Z|[-+][0-9:]+)$")
        dated = self.matches(text, f"{day}({time})?$")
        moments = ((zoned, "TIMESTAMPTZ"), (dated, "TIMESTAMP"))
        return case((test, self.days(f"CAST({text} AS {kind})")) for test, kind in moments)

    def days(self, moment: str) -> str:
        return f"CAST(extract(epoch FROM {moment}) AS DOUBLE PRECISION) / {SECONDS_PER_DAY}"

    def matches(self, text: str, pattern: str) -> str:
        raise NotImplementedError

    def is_text(self, cell: str) -> str:
        raise NotImplementedError

    def to_number(self, text: str) -> str:
        raise NotImplementedError

    def formatted_days(self, text: str, date_format: str) -> str:
        raise NotImplementedError


class DuckDB(Dialect):
    def lookup(self, key: str, pairs: list[tuple[str, str]], otherwise: str = "NULL") -> str:
        # Its CASE would work out the key again for every branch.
        keys, values = (", ".join(pair[side] for pair in pairs) for side in (0, 1))
        return f"coalesce([{values}][list_position([{keys}], {key})], {otherwise})"

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {self.text(pattern)})"

    def is_text(self, cell: str) -> str:
        return f"typeof({cell}) = 'VARCHAR'"

    def to_number(self, text: str) -> str:
        return f"TRY_CAST(regexp_extract({text}, '{BARE_NUMBER}') AS DOUBLE)"

    def formatted_days(self, text: str, date_format: str) -> str:
        return self.days(f"try_strptime({text}, {self.text(date_format)})")


class PostgreSQL(Dialect):
    fence = "OFFSET 0"
    folds_names = False

    def text(self, value: str) -> str:
        # What a backslash means in a plain string depends on a setting of the server's.
        plain = super().text(value)
        return "E" + plain.replace("\\", "\\\\") if "\\" in value else plain

    def trim(self, text: str, characters: str) -> str:
        return "b" + super().trim(text, characters)

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.text(pattern)}"

    def is_text(self, cell: str) -> str:
        return f"pg_typeof({cell}) IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype)"

    def to_number(self, text: str) -> str:
        return f"CAST(substring({text} FROM '{BARE_NUMBER}') AS DOUBLE PRECISION)"

    def formatted_days(self, text: str, date_format: str) -> str:
        template = "".join(
            POSTGRESQL_FIELDS[field] + (f'"{after}"' if re.search(r"\w", after) else after)
            for field, after in _fields(date_format)
        )
        return self.days(f"CAST(to_timestamp({text}, {self.text(template)}) AS TIMESTAMP)")


class SQLite(Dialect):
    greatest = "max"
    fence = "LIMIT -1 OFFSET 0"
    nans = ()
    _MONTHS = "'..janfebmaraprmayjunjulaugsepoctnovdec'"

    def characters(self, value: str) -> str:
        if value.isprintable():
            return self.text(value)
        return f"char({','.join(str(ord(character)) for character in value)})"

    def bare_number(self, text: str, swaps: dict[str, str]) -> str:
        # There is no translate(), and the parser takes only some twenty nested calls. So what can
        # only begin or end a number is trimmed. Full-width digits are left, and give NULL.
        inner = {old: new for old, new in swaps.items() if old in ".,'’" or old.isspace()}
        ends = "".join(old for old, new in swaps.items() if not new and old not in inner) + " "
        signs = "-" + "".join(old for old, new in swaps.items() if new == "-")
        negative = f"ltrim({text}, {self.text(ends)}) GLOB {self.text(f'[{signs}]*')}"
        text = f"ltrim(rtrim({text}, {self.text(ends)}), {self.text(ends + signs)})"
        for old, new in inner.items():
            text = f"replace({text},{self.characters(old)},{self.text(new)})"
        return f"iif({negative}, '-', '') || {text}"

    def is_grouped(self, text: str, mark: str) -> str:
        return f"{text} || ' ' GLOB '*[1-9]*{mark}[0-9][0-9][0-9][^0-9]*'"

    def is_text(self, cell: str) -> str:
        return f"typeof({cell}) = 'text'"

    def to_number(self, text: str) -> str:
        # CAST makes 0 of any word, but the comparison converts only text that is all number.
        return f"(SELECT CAST(n AS REAL) FROM (SELECT {text} AS n) WHERE CAST(n AS REAL) = n)"

    def iso_days(self, text: str) -> str:
        return case([(f"{text} GLOB '[0-9][0-9][0-9][0-9]-*'", self.days(text))])

    def days(self, moment: str) -> str:
        return f"(julianday({moment}) - julianday('1970-01-01'))"

    def formatted_days(self, text: str, date_format: str) -> str:
        """SQLite reads only ISO dates, so take the fields off the front one by one."""
        found = {"m": "1", "d": "1", "H": "0", "M": "0", "S": "0"}
        for field, after in _fields(date_format):
            if field in "aA":  # The weekday says nothing that the rest does not.
                text = f"ltrim(ltrim({text}, '{ascii_letters}'), {self.text(after)})"
            elif field in "bBp":
                found[field.lower()] = f"lower(substr({text}, 1, {2 if field == 'p' else 3}))"
                text = f"ltrim({text}, {self.text(ascii_letters + after)})"
            elif not re.search(f"%{field}%[^bBp]", date_format):
                found[field] = f"CAST({text} AS INTEGER)"
                text = f"ltrim(ltrim({text}, '0123456789'), {self.text(after)})"
            else:  # No separator follows, as in 20240131.
                width = 4 if field == "Y" else 2
                found[field] = f"CAST(substr({text}, 1, {width}) AS INTEGER)"
                text = f"substr({text}, {width + 1})"
        if "y" in found:
            found["Y"] = f"({found['y']} + 31) % 100 + 1969"
        if "b" in found:
            found["m"] = f"instr({self._MONTHS}, {found['b']}) / 3"
        if "I" in found:
            found["H"] = f"{found['I']} % 12 + 12 * ({found.get('p', 'NULL')} IS 'pm')"
        parts = ", ".join(found.get(field, "1900") for field in "YmdHMS")
        days = self.days(f"printf('%04d-%02d-%02d %02d:%02d:%02d', {parts})")
        return case([(f"{text} = ''", days)])


def _fields(date_format: str) -> list[tuple[str, str]]:
    """Each field's letter, with the text that follows it."""
    if not re.fullmatch(r'(%[YymdHIMSpbBaA][^%"\\]*)+', date_format):
        raise UserError(
            f'This engine has no way to read dates written "{date_format}". Load them into a '
            "column of dates or of ISO text, and export with --typed."
        )
    return re.findall("%(.)([^%]*)", date_format)


DIALECTS = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgresql": PostgreSQL()}
