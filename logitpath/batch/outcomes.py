"""What a file of new rows says really happened, and how much each row weighs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from logitpath.columns.column import MISSING, Column, spelt_as_in
from logitpath.columns.inputs import UNSEEN, code_reader, find_columns
from logitpath.columns.series import each_once, parse_numbers
from logitpath.columns.values import text_of
from logitpath.errors import UserError
from logitpath.model.model import Model
from logitpath.preparing.guessing.stops import unstopped
from logitpath.rows.schema import class_of

GAP, STRANGE = -1, -2  # in place of a class


class Outcomes(NamedTuple):
    """Of the labelled rows that have any weight. A row of trials is a no and a yes."""

    row: np.ndarray
    label: np.ndarray
    weight: np.ndarray
    strange: np.ndarray  # the rows whose label is neither a gap nor one that training saw


def column_in(frame: pl.DataFrame, name: str | None) -> pl.Series | None:
    found = name and spelt_as_in(frame.columns, [name])[0]
    return frame.get_column(found) if found and found in frame.columns else None


def row_weights(model: Model, frame: pl.DataFrame) -> np.ndarray:
    if (cells := column_in(frame, model.trials or model.weight)) is None:
        return np.ones(len(frame))
    weight = _numbers(model, cells)
    if not (np.isfinite(weight) & (weight >= 0)).all():
        raise UserError(f'Every row needs a weight of 0 or more in "{cells.name}".')
    return weight


def outcomes(model: Model, frame: pl.DataFrame, weight: np.ndarray) -> Outcomes | None:
    """None if the frame lacks the target."""
    if (cells := column_in(frame, model.target.name)) is None:
        return None
    if model.trials:
        find_columns([model.trials], frame.columns, "the file")
        yes = _numbers(model, cells)
        if ((yes < 0) | (yes > weight)).any():
            raise UserError(f'"{cells.name}" must count successes, from 0 to "{model.trials}".')
        label, row = np.nonzero((counts := np.array([weight - yes, yes])) > 0)
        return Outcomes(row, label, counts[label, row], row[:0])
    label = labels_of(model, cells)
    row = np.flatnonzero((label >= 0) & (weight > 0))
    return Outcomes(row, label[row], weight[row], np.flatnonzero(label == STRANGE))


def labels_of(model: Model, cells: pl.Series) -> np.ndarray:
    levels = list(dict.fromkeys([*model.target.levels, MISSING]))
    classes = [GAP if level == MISSING else class_of(level, model.classes) for level in levels]
    as_trained = code_reader(replace(model.target, levels=levels))
    as_bare = code_reader(replace(model.target, levels=[*map(unstopped, levels)]))

    def code_of(cell: object) -> int:
        """Either file may end its labels with a full stop."""
        code = as_trained(cell)
        return as_bare(unstopped(text_of(cell))) if code == UNSEEN else code

    codes = each_once(code_of, cells).astype(np.int32)
    return np.array([*classes, STRANGE], np.int8)[codes]  # UNSEEN is the last place.


def _numbers(model: Model, cells: pl.Series) -> np.ndarray:
    commas = any(column.decimal == "," for column in model.numbers)
    return parse_numbers(cells, Column(cells.name, "number", decimal="," if commas else "."))
