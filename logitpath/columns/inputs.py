"""From Python's rows (frames, dicts and lists of dicts) to the arrays that a model scores."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import call
from typing import Any, NamedTuple

import numpy as np

from logitpath.columns.column import Column, spelt_as_in
from logitpath.columns.values import (
    STRAY,
    level_reader,
    number_reader,
    stray_message,
    text_of,
    unusual,
)
from logitpath.errors import UserError, listed, nearest

UNSEEN = -1
# Up to here, reading cell by cell costs less than pandas takes to hand over each column.
FEW_ROWS = 32


class Inputs(NamedTuple):
    numbers: np.ndarray  # (n, number columns) with NaN for gaps; from LIBSVM, a sparse matrix
    codes: np.ndarray  # (n, category columns) into each column's levels, or UNSEEN


def find_columns(needed: Sequence[str], present: Iterable[str], holder: str) -> list[str]:
    """The name under which each needed column is present: its own, or else one in another case."""
    known = set(present)
    found = spelt_as_in(known, needed)
    if absent := [name for name in found if name not in known]:
        hint = nearest(absent[0], sorted(known.difference(found))) if len(absent) == 1 else ""
        noun = "column" if len(absent) == 1 else "columns"
        raise UserError(
            f"The model needs the {noun} {listed(absent)}, not found in {holder}.{hint}"
        )
    return found


class Reader:
    """Reads each value by its column's rules from training."""

    def __init__(self, numbers: list[Column], categories: list[Column]) -> None:
        self._numbers = numbers
        self._names = [column.name for column in (*numbers, *categories)]
        self._coders = [code_reader(column) for column in categories]
        self._readers = [number_reader(column) for column in numbers]
        self._last_places: tuple[list[Any], list[int]] | None = None

    def read(self, rows: Any) -> Inputs:
        if isinstance(rows, Mapping):
            cells = self._pick(list(rows), list(rows.values()))
            lengths = set(map(_length, cells or rows.values())) or {None}
            if len(lengths) > 1:
                raise UserError("In a dict of columns, every column must have the same length.")
            n = lengths.pop()
            return self._by_row([cells]) if n is None else self._by_column(cells, n)
        # Whoever has a frame has imported its library.
        pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
        if polars and isinstance(rows, polars.DataFrame):
            return self._by_column(self._pick(rows.columns, rows.get_columns()), len(rows))
        if pandas and isinstance(rows, pandas.Series):
            return self.read(rows.to_dict())
        if pandas and isinstance(rows, pandas.DataFrame):
            places = self._places(rows.columns.tolist())
            if len(rows) <= FEW_ROWS:
                return self._by_row(rows.to_numpy(object)[:, places].tolist())
            return self._by_column([rows.iloc[:, place] for place in places], len(rows))
        if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
            return self._by_row([self._pick(list(row), list(row.values())) for row in rows])
        raise UserError(
            f"A model reads columns by name, so it cannot score this {type(rows).__name__}. "
            "Give it a pandas or polars frame, a dict or a list of dicts."
        )

    def _pick(self, keys: list[Any], values: list[Any]) -> list[Any]:
        return [values[place] for place in self._places(keys)]

    def _places(self, keys: list[Any]) -> list[int]:
        """Where each needed column is. Callers tend to send the same columns again and again."""
        last = self._last_places
        if last and last[0] == keys:
            return last[1]
        # pandas numbers unnamed columns from 0, and prepare from 1.
        unnamed = keys == list(range(len(keys)))
        names = [text_of(key + 1 if unnamed else key) for key in keys]
        found = find_columns(self._names, names, "these rows")
        counts = Counter(names)
        if repeated := [name for name in found if counts[name] > 1]:
            raise UserError(f'Several columns are named "{repeated[0]}". Keep only one of them.')
        place = {name: index for index, name in enumerate(names)}
        places = [place[name] for name in found]
        self._last_places = keys, places
        return places

    def _by_row(self, rows: Sequence[list[Any]]) -> Inputs:
        n, a, coders = len(rows), len(self._numbers), self._coders
        numbers = [list(map(call, self._readers, row)) for row in rows]
        codes = [list(map(call, coders, row[a:])) for row in rows]
        for row, read in zip(rows, numbers, strict=True):
            if STRAY in read:
                j = read.index(STRAY)
                raise UserError(stray_message(self._numbers[j], text_of(row[j])))
        return Inputs(
            np.array(numbers, float).reshape(n, a), np.array(codes, np.intp).reshape(n, len(coders))
        )

    def _by_column(self, columns: list[Any], n: int) -> Inputs:
        a = len(self._numbers)
        numbers = np.empty((n, a), order="F")
        codes = np.empty((n, len(self._coders)), np.intp, order="F")
        for j, column in enumerate(self._numbers):
            numbers[:, j] = _numbers_of(columns[j], column, self._readers[j])
        for j, coder in enumerate(self._coders):
            codes[:, j] = _each(coder, columns[a + j])
        return Inputs(numbers, codes)


def code_reader(column: Column) -> Callable[[Any], int]:
    """From one cell to its position in `column.levels`, or UNSEEN."""
    level_of = level_reader(column)
    codes = {level: code for code, level in enumerate(column.levels)}
    return lambda value: codes.get(level_of(value), UNSEEN)


def _length(value: Any) -> int | None:
    """Of a column; None for one cell."""
    single = isinstance(value, str | bytes) or not hasattr(value, "__len__")
    return None if single or not getattr(value, "ndim", 1) else len(value)


def _numbers_of(values: Any, column: Column, read: Callable[[Any], float]) -> np.ndarray:
    dtype: Any = getattr(values, "dtype", None)
    typed = (
        dtype.is_numeric()
        if hasattr(dtype, "is_numeric")
        else getattr(dtype, "kind", "O") in "biuf"
    )
    if typed and not column.date_format:
        numbers = np.array(values, float)
        if len(odd := unusual(numbers, column)):
            numbers[odd] = _each(read, numbers[odd])
    else:
        numbers = _each(read, values)
    if np.isinf(numbers).any():
        raise UserError(stray_message(column, text_of(list(values)[np.isinf(numbers).argmax()])))
    return numbers


def _each(read: Callable[[Any], Any], values: Any) -> np.ndarray:
    """`read` of every value, each distinct one being read once."""
    if hasattr(values, "factorize"):
        places, distinct = values.factorize()  # Gaps get the place -1.
        return np.array([*map(read, distinct.tolist()), read(None)])[places]
    once = lru_cache(None, typed=True)(read)
    return np.array([once(v) if isinstance(v, str | float | int) else read(v) for v in values])
