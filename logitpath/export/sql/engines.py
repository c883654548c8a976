"""Where each engine differs."""

import re
from collections.abc import Mapping, Sequence

from logitpath.errors import UserError
from logitpath.export.sql.dialect import Branches, Dialect, Steps, case
from logitpath.export.sql.sqlite import SQLite


class _WithLambdas(Dialect):
    """Names a value by mapping a function over a list of one, and many values as one struct."""

    mapping: str
    struct: str
    field: str

    def in_turn(self, values: Mapping[str, str], result: str) -> str:
        for name, value in reversed(list(values.items())):
            result = self.mapping.format(value, name, result)
        return result

    def at_once(self, values: Mapping[str, str], table: str, result: str) -> str:
        fields = ",".join("\n      " + self.field.format(*each) for each in values.items())
        return self.in_turn({table: self.struct.format(fields)}, f"\n    {result}")


class DuckDB(_WithLambdas):
    mapping, struct, field = "list_transform([{}], lambda {}: {})[1]", "{{{}}}", "'{}': {}"
    every_match = ", 'g'"

    def lookup(self, key: str, pairs: Branches) -> str:
        # Its CASE would work out the key again for every branch.
        keys, values = (", ".join(pair[side] for pair in pairs) for side in (0, 1))
        return f"[{values}][list_position([{keys}], {key})]" if pairs else "NULL"

    def pick(self, position: str, values: Sequence[str]) -> str:
        return f"[{', '.join(values)}][CAST({position} AS INTEGER) + 1]"

    def is_number(self, cell: str) -> str:
        return self.matches(f"typeof({cell})", "INT(EGER)?$|^(DOUBLE|FLOAT|DECIMAL|BOOLEAN)")

    def stored_seconds(self, cell: str) -> Branches:
        kinds = {"^TIMESTAMP WITH": "TIMESTAMPTZ", "^(DATE|TIMESTAMP)": "TIMESTAMP"}
        return [
            (self.matches(f"typeof({cell})", pattern), f"epoch(TRY_CAST({cell} AS {kind}))")
            for pattern, kind in kinds.items()
        ]

    def groups(self, steps: Steps, text: str, pattern: str) -> list[str]:
        names = [f"g{at}" for at in range(re.compile(pattern).groups)]
        found = steps.let(f"regexp_extract({text}, {self.literal(pattern)}, {names})")
        return [f"nullif({found}.{name}, '')" for name in names]


class PostgreSQL(Dialect):
    fence, folds_names, lateral = "OFFSET 0", False, True
    every_match = ", 'g'"

    def _visible(self, text: str) -> str:
        # What a backslash means in a plain string depends on a setting of the server's.
        return "E" * ("\\" in text) + super()._visible(text).replace("\\", "\\\\")

    def text(self, cell: str) -> str:
        # CAST would write a date by the session's DateStyle.
        return f"(to_json({cell}) #>> '{{}}')"

    def is_number(self, cell: str) -> str:
        usual = f"pg_typeof({cell}) = ANY ('{{int4,int8,float4,float8,numeric,money}}'::regtype[])"
        return f"({usual} OR json_typeof(to_json({cell})) IN ('number', 'boolean'))"

    def stored_number(self, cell: str) -> str:
        text = f"{cell}::text"
        money = f"pg_typeof({cell}) = 'money'::regtype", f"{text}::money::numeric"
        truths = (f"{text} = 'true'", "1"), (f"{text} = 'false'", "0")
        return case([money, *truths], f"nullif({text}::float8, 'NaN')")

    def stored_seconds(self, cell: str) -> Branches:
        return [
            (
                f"pg_typeof({cell}) = '{kind}'::regtype",
                self.to_double(f"extract(epoch FROM {self.text(cell)}::{kind})"),
            )
            for kind in ("date", "timestamp", "timestamptz")
        ]

    def matches(self, text: str, pattern: str) -> str:
        return f'({text} COLLATE "C" ~ {self.literal(pattern)})'

    def lower(self, steps: Steps, text: str) -> str:
        return f'lower({text} COLLATE "C")'


class MySQL(Dialect):
    only_typed, quote, double = True, "`", "DOUBLE"
    repeats = True  # MariaDB's subqueries in FROM cannot see the outer row.
    fence = f"LIMIT {2**64 - 1}"

    def literal(self, text: str) -> str:
        # In hex where its meaning would depend on the session's sql_mode.
        plain = text.isprintable() and "\\" not in text
        return "_utf8mb4 " + (self._visible(text) if plain else f"x'{text.encode().hex()}'")

    def text(self, cell: str) -> str:
        # The usual collations take a for A and for ä.
        return f"(CONVERT({cell} USING utf8mb4) COLLATE utf8mb4_bin)"

    def is_number(self, cell: str) -> str:
        digits = self.matches(self.text(cell), "^-?[0-9.]+(e[-+]?[0-9]+)?$")
        return f"(CHARSET({cell}) = 'binary' AND {digits})"

    def stored_number(self, cell: str) -> str:
        return self.to_double(self.text(cell))

    def stored_seconds(self, cell: str) -> Branches:
        since = f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {cell}) / 1e6"
        return [(f"CHARSET({cell}) = 'binary' AND {since} IS NOT NULL", since)]

    def matches(self, text: str, pattern: str) -> str:
        return f"({text} REGEXP {self.literal(pattern)})"

    def translate(self, steps: Steps, text: str, swaps: Mapping[str, str]) -> str:
        return self.replace_each(steps, text, swaps.items())


class Spark(_WithLambdas):
    mapping, struct, field = "transform(array({}), {} -> {})[0]", "named_struct({})", "'{}', {}"
    only_typed, quote, double = True, "`", "DOUBLE"

    def literal(self, text: str) -> str:
        # Spark would put a setting's value in place of ${name}.
        plain = (c if c.isprintable() and c not in "'\\$" else f"\\U{ord(c):08x}" for c in text)
        return f"'{''.join(plain)}'"

    def pick(self, position: str, values: Sequence[str]) -> str:
        return f"array({', '.join(values)})[CAST({position} AS INT)]"

    def name(self, text: str) -> str:
        if "${" in text:
            raise UserError(f'Spark would take the name "{text}" for a variable. Rename it.')
        return super().name(text)

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS STRING)"

    def is_number(self, cell: str) -> str:
        return self.matches(f"typeof({cell})", "int$|^(double|float|decimal|boolean)")

    def stored_seconds(self, cell: str) -> Branches:
        clock = f"CAST({cell} AS TIMESTAMP_NTZ)"  # as the session's zone shows it
        since = f"timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {clock}) / 1e6"
        return [(self.matches(f"typeof({cell})", "^(date|timestamp)"), since)]

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_like({text}, {self.literal(pattern)})"


DIALECTS = {each.__name__.lower(): each() for each in (SQLite, DuckDB, PostgreSQL, MySQL, Spark)}
