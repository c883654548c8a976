"""What prepare found out about a table: its columns, how their text is read, and its classes."""

from dataclasses import dataclass, field
from typing import Any

from logitpath.columns.column import Column


@dataclass
class Schema:
    columns: list[Column]  # the features, in the file's order
    target: str
    classes: list[str]  # of two: negative, positive; of more, the reference class is first
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    folds: int = 5
    has_test: bool = True
    sparse: bool = False  # whether Rows.numbers is a sparse matrix
    # How the target's cells are read. Its levels are the labels; see `class_of`.
    labels: Column | None = None
    # Columns that are not features, kept because they have few values and may be subgroups.
    spare: list[Column] = field(default_factory=list)
    # "counts": a row is that many cases. "sampling": the weights have a mean of 1.
    weight_kind: str | None = None
    # The target counted successes out of this column. Each row has become counts of no and of yes.
    trials: str | None = None
    offset: str | None = None  # one of `numbers`, without gaps, whose coefficient is 1
    encoding: str | None = None  # of the file; None for ASCII, and for files that are not text

    @property
    def numbers(self) -> list[Column]:
        return [column for column in self.columns if column.kind == "number"]

    @property
    def categories(self) -> list[Column]:
        return [column for column in self.columns if column.kind == "category"]

    def positions(self, columns: list[Column]) -> list[int]:
        """Of columns of one kind, in `Rows.numbers` or `Rows.codes`."""
        alike = (c for c in self.columns if columns and c.kind == columns[0].kind)
        place = {column.name: at for at, column in enumerate(alike)}
        return [place[column.name] for column in columns]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "columns": [column.to_json() for column in self.columns],
            "spare": [column.to_json() for column in self.spare],
            "labels": self.labels and self.labels.to_json(),
        }

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Schema":
        columns: dict[str, Any] = {
            key: [Column(**column) for column in content[key]] for key in ("columns", "spare")
        }
        columns["labels"] = content["labels"] and Column(**content["labels"])
        return cls(**content | columns)


def class_of(level: str, classes: list[str]) -> int:
    """The class of one of the target's levels. Under one class against the rest, others are 0."""
    return classes.index(level) if level in classes else 0
