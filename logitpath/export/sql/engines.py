"""Where each engine differs."""

import re
from collections.abc import Mapping, Sequence

from logitpath.export.sql.dialect import Branches, Dialect, Steps, case
from logitpath.export.sql.sqlite import SQLite


class DuckDB(Dialect):
    def in_turn(self, values: Mapping[str, str], result: str) -> str:
        for name, value in reversed(list(values.items())):
            result = f"list_transform([{value}], lambda {name}: {result})[1]"
        return result

    def at_once(self, values: Mapping[str, str], table: str, result: str) -> str:
        fields = ",".join(f"\n      '{name}': {value}" for name, value in values.items())
        return self.in_turn({table: f"{{{fields}}}"}, f"\n    {result}")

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

    def trim(self, text: str) -> str:
        return "b" + super().trim(text)

    def lower(self, steps: Steps, text: str) -> str:
        return f'lower({text} COLLATE "C")'


DIALECTS = {"sqlite": SQLite(), "duckdb": DuckDB(), "postgresql": PostgreSQL()}
