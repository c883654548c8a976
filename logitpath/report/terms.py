"""The coefficients, ranked."""

import math

from logitpath.columns.column import MISSING
from logitpath.files import Table
from logitpath.record import Record
from logitpath.report.tables import Row, rows_of
from logitpath.report.text import defined

MOST_ROWS = 50


class Terms:
    """Rows of the coefficients table: one for each term, or for each class and term."""

    def __init__(
        self, coefficients: Table, prepare: Record, train: Record, pairs: set[str]
    ) -> None:
        self.rows = rows_of(coefficients)
        self.references: dict[str, str] = train.facts.get("references", {})
        columns = rows_of(prepare.table("columns"))
        self.dates = {row["column"] for row in columns if row["kind"] == "date"}
        slopes = [row for row in self.rows if not self.is_intercept(row)]
        self.total = len({row["term"] for row in slopes})
        self.columns = len({row["column"] for row in slopes} - pairs)
        self.has_missing = any(row["term"].endswith(f"={MISSING}") for row in slopes)
        kept = [row for row in slopes if defined(row["coefficient"]) and row["coefficient"] != 0]
        # Largest effect first. A term's name is ranked by its largest effect on any class.
        self.ranked = sorted(kept, key=lambda row: -abs(row["standardized"]))
        self.kept = len({row["column"] for row in kept} - pairs)
        self.names = list(dict.fromkeys(row["term"] for row in self.ranked))

    @staticmethod
    def is_intercept(row: Row) -> bool:
        """Not told by its name, which a user's column may share."""
        return not defined(row["std"])

    def listed(self) -> list[Row]:
        """The model's rows, then those that only folds kept; if too many, the largest effects."""
        rows = [
            row
            for row in self.rows
            if self.is_intercept(row) or row["coefficient"] or row.get("kept_in_folds", math.nan)
        ]
        rows.sort(key=lambda row: row["coefficient"] == 0 and not self.is_intercept(row))
        intercepts = list(filter(self.is_intercept, rows))
        is_short = len(rows) - len(intercepts) <= MOST_ROWS
        return rows if is_short else intercepts + self.ranked[:MOST_ROWS]

    def level(self, row: Row) -> str | None:
        """The level that the term stands for, or None if the term is a number."""
        prefix = f"{row['column']}="
        return row["term"].removeprefix(prefix) if row["term"].startswith(prefix) else None
