"""What the split needs of each row, and the rows that it makes of a piece."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logitpath.columns.column import MISSING, Column
from logitpath.errors import UserError
from logitpath.preparing.checks.repeats import patterns
from logitpath.preparing.guessing.cells import Cells
from logitpath.preparing.guessing.typed import Types, codes_of, numbers_of
from logitpath.preparing.roles import Roles
from logitpath.rows.block import Rows


class Keys(NamedTuple):
    """All that the split needs to know of each row."""

    level: np.ndarray  # of the target; -1 for a row without a label
    weight: np.ndarray | None
    group: np.ndarray | None
    time: np.ndarray | None
    pattern: np.ndarray | None  # of the features, where the rows may be a table of counts


class Placement(NamedTuple):
    """What the split made of one piece: the rows to keep, in the order of their folds."""

    start: int  # the position in the table of the piece's first row
    source: np.ndarray  # each row's place in the piece; a row of counts may have become several
    label: np.ndarray
    weight: np.ndarray
    fold: np.ndarray
    group: np.ndarray | None

    def parked(self, folder: Path, number: int) -> Path:
        """In a file, so that no worker is sent the placement of every other worker's rows."""
        path = folder / f"placement-{number}"
        path.write_bytes(pickle.dumps(self))
        return path


def keys_of(cells: Cells, types: Types, roles: Roles, names: list[str], labels: Column) -> Keys:
    level = codes_of(cells, {roles.target: types.codes[roles.target]})[0]
    if MISSING in labels.levels:
        level[level == labels.levels.index(MISSING)] = -1

    def require(sound: np.ndarray, index: int, what: str) -> None:
        if (wrong := ~sound & (level >= 0)).any():
            row = cells.row_name(int(wrong.argmax()))
            raise UserError(
                f'{row}: "{names[index]}" must hold {what}. Fill it in, or remove the row.'
            )

    weight = group = time = None
    if roles.weight is not None:
        weight = numbers_of(cells, {roles.weight: types.numbers[roles.weight]})[0]
        require(weight >= 0, roles.weight, "a weight of 0 or more")
    if roles.time is not None:
        time = numbers_of(cells, {roles.time: types.numbers[roles.time]})[0]
        require(~np.isnan(time), roles.time, "a date or a number")
    if roles.group is not None:
        span = cells.words.span(roles.group)
        entries = cells.words.entries_of(roles.group) - span.start
        # Taking 7.0 for 7, or ab for AB, can only keep more rows together.
        text = cells.words.text[span].str.replace(r"\.0+$", "").str.to_lowercase()
        require((text != "").to_numpy()[entries], roles.group, "the row's group")
        group = text.hash().to_numpy()[entries]
    pattern = None
    if weight is not None and group is None and time is None:
        numbers = {i: column for i, column in types.numbers.items() if i in roles.candidates}
        values = numbers_of(cells, numbers, kept=False)
        values = values[(np.diff(values) != 1).any(axis=1)]  # without row numbers
        codes = {i: types.codes[i] for i in types.categories if i in roles.candidates}
        pattern = patterns(values.T, codes_of(cells, codes).T)
    return Keys(level, weight, group, time, pattern)


def rows_of(
    cells: Cells, types: Types, placements: Sequence[Placement | Path], sparse_width: int
) -> Rows:
    own = placements[cells.number]
    start, source, *placed = pickle.loads(own.read_bytes()) if isinstance(own, Path) else own
    if cells.sparse is None:
        used = np.bincount(source, minlength=len(cells.lines)) > 0
        numbers = numbers_of(cells, types.numbers, used).T
    else:
        numbers = cells.sparse.copy()
        numbers.resize(len(cells.lines), sparse_width)
    codes = codes_of(cells, {index: types.codes[index] for index in types.categories}).T
    return Rows(numbers[source], codes[source], *placed, position=cells.position[source] + start)
