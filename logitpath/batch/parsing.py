"""From a batch of a file's cells to the arrays that a model scores."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np
import polars as pl

from logitpath.batch.outcomes import STRANGE, labels_of
from logitpath.columns.column import Column
from logitpath.columns.inputs import Inputs, find_columns
from logitpath.columns.series import codes_of, parse_numbers
from logitpath.columns.values import parse_number, stray_message, text_of
from logitpath.errors import UserError
from logitpath.model.model import Model
from logitpath.progress import progress
from logitpath.reading.pieces import Batch

MEGABYTE = 1_000_000
CELLS_AT_ONCE = 1 << 16
# A batch is small as text, but each of its cells has an effect on every class.
EFFECTS_AT_ONCE = 1 << 22
UNEVEN = "The row has more or fewer values than the table has columns."


def with_progress(batches: Iterator[Batch], description: str) -> Iterator[Batch]:
    first, shown = next(batches), 0
    total = first.total and first.total // MEGABYTE
    with closing(progress(count(), description, total=total, unit="MB")) as megabytes:
        for batch in chain([first], batches):
            yield batch
            for _ in range(shown, shown := batch.done // MEGABYTE):
                next(megabytes)


def parse(model: Model, batch: Batch, source: str) -> tuple[Inputs, dict[int, str]]:
    """The inputs, and what is wrong with each row that cannot be read, by its position."""
    frame = batch.frame
    codes = np.empty((len(frame), len(model.categories)), np.intp, order="F")
    if batch.sparse is not None:
        # LIBSVM leaves out zeros, so every numbered column is there.
        numbered = [column.name for column in model.numbers if column.name.isdecimal()]
        find_columns(model.columns, numbered, source)
        places = [int(name) for name in numbered]
        sparse = batch.sparse.copy()
        sparse.resize(len(frame), max([sparse.shape[1], *(place + 1 for place in places)]))
        return Inputs(sparse[:, places], codes), {}
    _check_positions(model, frame, source)
    found = find_columns(model.columns, frame.columns, source)
    cells = dict(zip(model.columns, map(frame.get_column, found), strict=True))
    for j, column in enumerate(model.categories):
        codes[:, j] = codes_of(cells[column.name].alias(""), column)
    numbers = _numbers(model.numbers, cells, len(frame))
    strays, faults = np.isinf(numbers), {}
    for row in np.flatnonzero(strays.any(axis=1)).tolist():
        column = model.numbers[strays[row].argmax()]
        faults[row] = _fault(column, text_of(cells[column.name][row]))
    uneven = np.flatnonzero(batch.lines < 0).tolist()
    return Inputs(numbers, codes), faults | dict.fromkeys(uneven, UNEVEN)


def in_parts(model: Model, inputs: Inputs, dense: bool) -> Iterator[tuple[slice, Inputs]]:
    """At least one. Sparse rows stay sparse unless `dense`."""
    sparse = not isinstance(inputs.numbers, np.ndarray)
    cells = (len(model.terms) * (dense or not sparse) + 1) * len(model.classes)
    size = max(1, EFFECTS_AT_ONCE // cells)
    for first in range(0, max(1, len(inputs.codes)), size):
        rows = slice(first, first + size)
        numbers: Any = inputs.numbers[rows]
        yield rows, Inputs(numbers.toarray() if sparse and dense else numbers, inputs.codes[rows])


def by_column(model: Model, inputs: Inputs) -> dict[str, np.ndarray]:
    names = (column.name for column in (*model.numbers, *model.categories))
    return dict(zip(names, [*inputs.numbers.T, *inputs.codes.T], strict=True))


def _numbers(columns: list[Column], cells: dict[str, pl.Series], n: int) -> np.ndarray:
    """Short columns with the same rules are parsed as one, since each call has its cost."""
    at_once, alike = max(1, CELLS_AT_ONCE // max(1, n)), defaultdict(list)
    for j, column in enumerate(columns):
        rules = repr(replace(column, name="", label=None, step=None))
        alike[j // at_once, cells[column.name].dtype, rules].append(j)
    numbers = np.empty((len(columns), n))
    for group in alike.values():
        joined = pl.concat([cells[columns[j].name] for j in group], rechunk=True).alias("")
        numbers[group] = parse_numbers(joined, columns[group[0]]).reshape(len(group), -1)
    return numbers.T


def _fault(column: Column, text: str) -> str:
    other = "," if column.decimal == "." else "."
    fits = not column.date_format and parse_number(text, other) is not None
    return (
        stray_message(column, text)
        + f' If that is its decimal mark, add --decimal "{other}".' * fits
    )


def _check_positions(model: Model, frame: pl.DataFrame, source: str) -> None:
    """Without a header, leaving out the labels would shift every later column in silence."""
    target = model.target
    positions = [str(position + 1) for position in range(frame.width)]
    if frame.columns != positions or target.name not in positions:
        return
    has_later = any(name.isdecimal() and int(name) > int(target.name) for name in model.columns)
    if has_later and 2 * (labels_of(model, frame[target.name]) == STRANGE).sum() > len(frame):
        raise UserError(
            f"{source} has no header, so its columns must stand where they did in training, "
            f"when column {target.name} held the labels. Keep that column, even if it is empty."
        )
