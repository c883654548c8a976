"""The coefficients, ranked, and with a step of each term that is worth talking about."""

import math

from logitpath.columns.column import MISSING
from logitpath.files import Table
from logitpath.record import Record
from logitpath.report.tables import Row, rows_of
from logitpath.report.text import brief, defined, named, say

MOST_ROWS = 50


class Terms:
    """Rows of the coefficients table: one for each term, or for each class and term."""

    def __init__(self, coefficients: Table, prepare: Record, train: Record) -> None:
        self.rows = rows_of(coefficients)
        self.references: dict[str, str] = train.facts.get("references", {})
        columns = rows_of(prepare.table("columns"))
        self.dates = {row["column"] for row in columns if row["kind"] == "date"}
        slopes = [row for row in self.rows if not self.is_intercept(row)]
        self.total = len({row["term"] for row in slopes})
        self.columns = len({row["column"] for row in slopes})
        self.has_missing = any(self.level(row) == MISSING for row in slopes)
        kept = [row for row in slopes if defined(row["coefficient"]) and row["coefficient"] != 0]
        # Largest effect first. A term's name is ranked by its largest effect on any class.
        self.ranked = sorted(kept, key=lambda row: -abs(row["standardized"]))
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

    def leading(self, how_many: int) -> list[Row]:
        """The largest effect of each of the first few terms, unless the first dwarfs it."""
        rows = [next(r for r in self.ranked if r["term"] == n) for n in self.names[:how_many]]
        return [r for r in rows if abs(r["standardized"]) >= abs(rows[0]["standardized"]) / 10]

    def level(self, row: Row) -> str | None:
        """The level that the term stands for, or None if the term is a number."""
        prefix = f"{row['column']}="
        return row["term"].removeprefix(prefix) if row["term"].startswith(prefix) else None

    def contrast(self, row: Row) -> tuple[str, str | None] | None:
        """The level and what it is set against, also for a number that is only ever 0 or 1."""
        if (level := self.level(row)) is not None:
            return level, self.references.get(row["column"])
        lower, share = divmod(row["mean"], 1)
        if math.isclose(row["std"] ** 2, share * (1 - share), rel_tol=1e-6):
            return brief(lower + 1, 9), brief(lower, 9)
        return None

    def step(self, row: Row) -> float:
        """A round number near the term's spread: one unit may be absurdly large or small."""
        std = row["std"]
        if not std > 0 or 0.3 < std < 2 or self.contrast(row):
            return 1.0
        power = 10.0 ** math.floor(math.log10(std))
        return power * min((1, 2, 5, 10), key=lambda times: abs(math.log(times * power / std)))

    def step_in_words(self, row: Row) -> str:
        step = self.step(row)
        return say("text.days", days=step) if row["term"] in self.dates else brief(step)

    def label(self, row: Row) -> str:
        if self.level(row) is not None:
            return row["term"]
        if contrast := self.contrast(row):
            return f"{row['term']}={contrast[0]}"
        return f"{named(row['term'])} +{self.step_in_words(row)}"

    def odds_ratio(self, row: Row, of: str = "coefficient") -> float:
        """For one step. `of` may also name an end of the coefficient's interval."""
        exponent = row[of] * self.step(row)
        return math.inf if exponent > 700 else math.exp(exponent)
