"""A pandas or polars frame, with only the types of cell that a file can hold."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import polars as pl

from logitpath.columns.series import as_text
from logitpath.columns.values import text_of
from logitpath.errors import UserError
from logitpath.reading.dialect import unique_names
from logitpath.reading.pieces import Declared


def typed_table(frame: Any, expected: Collection[str]) -> tuple[pl.DataFrame, dict[str, Declared]]:
    """An index is left out, unless its name is expected."""
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if isinstance(frame, pl.DataFrame):
        given = [(cells.name, cells) for cells in frame]
    elif hasattr(frame, "iloc") and frame.ndim == 2:
        index = [name for name in frame.index.names if name in expected and name not in frame]
        given = [*(frame.reset_index(index) if index else frame).items()]
    else:
        raise UserError(f"The rows must be a pandas or polars frame, not a {type(frame).__name__}.")
    parts = (name if isinstance(name, tuple) else [name] for name, _ in given)
    names = unique_names([" ".join(map(text_of, name)) for name in parts])
    columns, declared = [], {}
    for name, (_, cells) in zip(names, given, strict=True):
        ordered = getattr(cells.dtype, "ordered", True)
        cells = cells.alias("") if isinstance(cells, pl.Series) else from_pandas(cells)
        if isinstance(cells.dtype, pl.Enum):
            declared[name] = Declared("", tuple(cells.dtype.categories), ordered)
        columns.append(plain_column(cells).alias(name))
    return pl.DataFrame(columns), declared


def frame_slices(frame: pl.DataFrame, step: int) -> Iterator[tuple[Callable[[], Any], int]]:
    for start in range(0, max(frame.height, 1), step):
        yield (part := frame.slice(start, step)).clone, part.height


def plain_column(cells: pl.Series) -> pl.Series:
    """Durations are in days, as dates are, and moments in UTC."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 86_400e6
    if getattr(cells.dtype, "time_zone", None):
        return cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if cells.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return cells.cast(pl.String)
    if cells.dtype in (pl.Binary, pl.Object) or cells.dtype.is_nested():
        return _texts(cells.to_list())
    return cells


def from_pandas(cells: Any) -> pl.Series:
    import pandas as pd

    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = as_text(plain_column(from_pandas(cells.cat.categories.to_series())))
        codes = pl.Series(cells.cat.codes.to_numpy()).replace(-1, None)
        return levels.cast(pl.Enum(levels.drop_nulls().unique(maintain_order=True))).gather(codes)
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    elif isinstance(cells.dtype, pd.DatetimeTZDtype):
        cells = cells.dt.tz_convert(None)
    elif isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    elif cells.dtype == object and "float" in pd.api.types.infer_dtype(cells):
        cells = pd.to_numeric(cells)
    if cells.dtype.kind in "Oc" and not isinstance(cells.dtype, pd.StringDtype):
        return _texts(cells.tolist())
    return pl.Series(cells.rename(""), nan_to_null=True)


def _texts(cells: list[Any]) -> pl.Series:
    return pl.Series([text_of(cell) or None for cell in cells], dtype=pl.String)
