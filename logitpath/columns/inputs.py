"""From Python's rows (frames, dicts and lists of dicts) to the arrays that a model scores."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from logitpath.columns.column import Column, spelt_as_in
from logitpath.columns.values import level_reader, missing_numbers, number_of, text_of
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
        self._numbers, self._categories = numbers, categories
        self._names = [column.name for column in (*numbers, *categories)]
        self._coders = [_coder(column) for column in categories]
        self._last_places: tuple[list[Any], list[int]] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self._numbers, self._categories)

    def read(self, rows: Any) -> Inputs:
        if isinstance(rows, Mapping):
            cells = self._pick(list(rows), list(rows.values()))
            first: Any = cells[0] if cells else next(iter(rows.values()), None)
            if not _is_column(first):
                return self._by_row([cells])
            if not all(_is_column(column) and len(column) == len(first) for column in cells):
                raise UserError("In a dict of columns, every column must have the same length.")
            return self._by_column(cells, len(first))
        pandas = sys.modules.get("pandas")  # Whoever has a frame has imported pandas.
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
            "Give it a pandas frame, a dict or a list of dicts."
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
        numbers = [list(map(number_of, row, self._numbers)) for row in rows]
        codes = [[code(cell) for code, cell in zip(coders, row[a:], strict=True)] for row in rows]
        return Inputs(
            np.array(numbers, float).reshape(n, a), np.array(codes, np.intp).reshape(n, len(coders))
        )

    def _by_column(self, columns: list[Any], n: int) -> Inputs:
        a = len(self._numbers)
        numbers = np.empty((n, a), order="F")
        codes = np.empty((n, len(self._coders)), np.intp, order="F")
        for j, column in enumerate(self._numbers):
            numbers[:, j] = _numbers_of(columns[j], column)
        for j, coder in enumerate(self._coders):
            codes[:, j] = _each(coder, columns[a + j])
        return Inputs(numbers, codes)


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def _coder(column: Column) -> Callable[[Any], int]:
    level_of = level_reader(column)
    codes = {level: code for code, level in enumerate(column.levels)}
    return lambda value: codes.get(level_of(value), UNSEEN)


def _numbers_of(values: Any, column: Column) -> np.ndarray:
    typed = getattr(getattr(values, "dtype", None), "kind", "O") in "biuf"
    if typed and not column.date_format:
        numbers = np.asarray(values, float)
        if not np.isinf(numbers).any():
            gaps = missing_numbers(column)
            return np.where(np.isin(numbers, gaps), np.nan, numbers) if gaps else numbers
    return _each(partial(number_of, column=column), values)


def _each(read: Callable[[Any], Any], values: Any) -> np.ndarray:
    """`read` of every value. A pandas column has each distinct value read once."""
    if not hasattr(values, "factorize"):
        return np.array([read(value) for value in values])
    places, distinct = values.factorize()  # Gaps get the place -1.
    return np.array([*map(read, distinct.tolist()), read(None)])[places]
