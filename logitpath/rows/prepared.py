"""The prepare stage's output, as later stages read it: a schema, and rows in parts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from logitpath.blocks import Blocks
from logitpath.cluster.engine import open_blocks
from logitpath.columns.column import MISSING, spelt_as_in
from logitpath.columns.values import shown
from logitpath.errors import UserError, nearest
from logitpath.files import read_json, write_json
from logitpath.layout import PREPARED
from logitpath.limits import MAX_SUBGROUPS
from logitpath.rows.block import TEST, Rows, scrambled
from logitpath.rows.schema import Schema

MANIFEST = "table.json"


@dataclass
class Prepared:
    schema: Schema
    rows: Blocks[Rows]  # training and test rows alike
    engine: str = "memory"

    def save(self, folder: Path = PREPARED) -> None:
        parts = [name for name in self.rows.collect(_save, folder.resolve()) if name]
        content = {"parts": parts, "engine": self.engine, "schema": self.schema.to_json()}
        write_json(folder / MANIFEST, content, indent=None)

    @classmethod
    def load(cls, folder: Path = PREPARED) -> "Prepared":
        content = read_json(folder / MANIFEST)
        parts = open_blocks([folder.resolve() / p for p in content["parts"]], content["engine"])
        return cls(Schema.from_json(content["schema"]), parts.map(Rows.load), content["engine"])

    def training(self) -> Blocks[Rows]:
        return self.rows.map(_untested)

    def held_out(self, fold: int) -> Blocks[Rows]:
        """The rows that one fold is scored on, in the table's order."""
        return self.rows.map(Rows.in_fold, fold)

    def test(self) -> Blocks[Rows]:
        return self.held_out(TEST)

    def outcomes_hash(self) -> str:
        """Changes with any row's class or fold, however the rows are cut into blocks."""
        return f"{sum(self.rows.collect(_outcomes_hash)) % 2**64:016x}"

    def subgroup(self, name: str) -> tuple[list[str], Callable[[Rows], np.ndarray]]:
        """A column's levels, and a function that gives each row's position among them."""
        schema = self.schema
        stored = {"codes": schema.categories, "numbers": schema.numbers, "spare": schema.spare}
        places = {
            column.name: (column, array, index)
            for array, columns in stored.items()
            for index, column in enumerate(columns)
        }
        refusal = (
            f'evaluate.subgroups names "{name}", but a subgroup must be a column other than the '
            f"target or an identifier, with at most {MAX_SUBGROUPS} different values."
        )
        (name,) = spelt_as_in(places, [name])
        if name not in places:
            raise UserError(refusal + nearest(name, places))
        column, array, index = places[name]
        values = np.unique(np.concatenate(self.rows.collect(_distinct, array, index)))
        if len(values) > MAX_SUBGROUPS:
            raise UserError(refusal)
        if column.kind == "category":
            levels = [column.levels[int(code)] for code in values]
        else:
            levels = [MISSING if np.isnan(value) else shown(column, value) for value in values]
        return levels, partial(_positions, array=array, index=index, values=values)


def _save(rows: Rows, folder: Path) -> str:
    """The file is named by its first row; a block of no rows needs none."""
    name = f"from-{np.asarray(rows.position).min():012}.rows" if len(rows) else ""
    if name:
        rows.save(folder / name)
    return name


def _outcomes_hash(rows: Rows) -> int:
    outcomes = (rows.label.astype(np.int64) << 8) + rows.fold + 1
    return int(scrambled(np.asarray(rows.position) ^ outcomes << 40).sum())


def _untested(rows: Rows) -> Rows:
    return rows.where(rows.fold != TEST)


def _values(rows: Rows, array: str, index: int) -> np.ndarray:
    column = getattr(rows, array)[:, index : index + 1]
    return (column if isinstance(column, np.ndarray) else column.toarray())[:, 0]


def _distinct(rows: Rows, array: str, index: int) -> np.ndarray:
    return np.unique(_values(rows, array, index))[: MAX_SUBGROUPS + 1]


def _positions(rows: Rows, array: str, index: int, values: np.ndarray) -> np.ndarray:
    return np.searchsorted(values, _values(rows, array, index))
