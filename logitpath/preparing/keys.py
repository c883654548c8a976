"""What the split needs of each row, and the rows that it makes of a piece."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING
from logitpath.columns.values import parse_number
from logitpath.errors import UserError
from logitpath.preparing.guessing.cells import Cells
from logitpath.preparing.guessing.columns import Table
from logitpath.preparing.guessing.typed import codes_of, numbers_of
from logitpath.rows.block import Rows


class Keys(NamedTuple):
    """All that the split needs to know of each row."""

    level: np.ndarray  # of the target; -1 for a row without a label
    weight: np.ndarray | None
    group: np.ndarray | None
    time: np.ndarray | None
    successes: np.ndarray | None  # out of `weight` trials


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


def keys_of(cells: Cells, table: Table) -> Keys:
    roles, names, labels = table.roles, table.names, table.labels
    level = codes_of(cells, {roles.target: table.codes[roles.target]})[0]
    if MISSING in labels.levels:
        level[level == labels.levels.index(MISSING)] = -1

    def require(sound: np.ndarray, index: int, what: str) -> None:
        if (wrong := ~sound & (level >= 0)).any():
            row = cells.row_name(int(wrong.argmax()))
            raise UserError(
                f'{row}: "{names[index]}" must hold {what}. Correct it, or remove the row.'
            )

    def numbers(index: int) -> np.ndarray:
        return numbers_of(cells, {index: table.numbers[index]})[0]

    weight = group = time = successes = None
    if roles.weight is not None:
        weight = numbers(roles.weight)
        require(weight >= 0, roles.weight, "a weight of 0 or more")
    if roles.trials is not None:
        weight = numbers(roles.trials)
        successes = np.array([parse_number(text, ".") for text in labels.levels], float)[level]
        require((weight >= 0) & (weight % 1 == 0), roles.trials, "a whole number of trials")
        sound = (successes >= 0) & (successes <= weight) & (successes % 1 == 0)
        require(sound, roles.target, f'a whole number of successes, up to "{names[roles.trials]}"')
    if roles.offset is not None:
        require(~np.isnan(numbers(roles.offset)), roles.offset, "the row's offset")
    if roles.time is not None:
        time = numbers(roles.time)
        require(~np.isnan(time), roles.time, "a date or a number")
    if roles.group is not None:
        span = cells.words.span(roles.group)
        entries = cells.words.entries_of(roles.group) - span.start
        # Taking 7.0 for 7, or ab for AB, can only keep more rows together.
        text = cells.words.text[span].str.replace(r"\.0+$", "").str.to_lowercase()
        require((text != "").to_numpy()[entries], roles.group, "the row's group")
        group = text.hash().to_numpy()[entries]
    return Keys(level, weight, group, time, successes)


def restating(table: Table, cells: Blocks[Cells]) -> list[int]:
    """Beside trials: the columns that are the failures, or the share of successes or failures."""
    found = np.array(list(table.numbers))[(cells.sum(_unlike_outcome, table) == 0).any(axis=0)]
    return [index for index in found.tolist() if index != table.roles.trials]


def _unlike_outcome(cells: Cells, table: Table) -> np.ndarray:
    """(forms, columns): the rows in which a column is not that form of the outcome."""
    keys = keys_of(cells, table)
    used = (keys.level >= 0) & (np.asarray(keys.weight) > 0)
    yes, trials = np.asarray(keys.successes)[used], np.asarray(keys.weight)[used]
    numbers = numbers_of(cells, table.numbers)[:, used]
    # A share is taken to have two decimals or more, and a percentage any number.
    slack = np.full(numbers.shape, 1e-6)
    for decimals in range(5, -1, -1):
        slack[numbers == numbers.round(decimals)] = 0.51 / 10**decimals
    slack[np.isin(numbers, (0, 1))] = 0.0051  # or a flag would pass for a rare event's percentage
    forms = []
    for count in (yes, trials - yes):
        forms += [numbers == count, abs(numbers - count / trials) <= slack.clip(0, 0.0051)]
        forms.append(abs(numbers - 100 * count / trials) <= slack)
    return (~np.array(forms)).sum(axis=2)


def rows_of(cells: Cells, table: Table, placements: Sequence[Placement | Path]) -> Rows:
    own = placements[cells.number]
    placement = pickle.loads(own.read_bytes()) if isinstance(own, Path) else own
    start, source, label, weight, fold, group = placement
    if cells.sparse is None:
        numbers = numbers_of(cells, table.numbers).T
    else:
        numbers = cells.sparse.copy()
        numbers.resize(len(cells.lines), table.sparse_width)
    codes = codes_of(cells, {index: table.codes[index] for index in table.categories}).T
    position = cells.position[source] + start
    return Rows(numbers[source], codes[source], label, weight, fold, group, position=position)
