"""A Parquet file. polars reads any slice quickly, and pyarrow the types that polars cannot."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from logitpath.reading.dialect import unique_names
from logitpath.reading.frames import from_pandas, plain_column
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Declared
from logitpath.reading.unpack import decoding

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Parquet:
    def __init__(self, source: Path | bytes, folder: Path, options: Reading) -> None:
        """A folder above it such as year=2024 is a column. A saved index is none, unless it is
        expected or, having a name, may tell scored rows apart."""
        self.source, expected, scoring = source, options.expected, bool(options.known)
        with decoding("Parquet file"), self._open() as file:
            schema, meta = file.schema_arrow, file.metadata
            pandas = schema.pandas_metadata or {}
            index = {name for name in pandas.get("index_columns", ()) if isinstance(name, str)}
            index = {n for n in index.difference(expected) if n.startswith("__") or not scoring}
            self.places = {n: j for j, n in enumerate(unique_names(schema.names)) if n not in index}
            self.groups = [meta.row_group(i).num_rows for i in range(meta.num_row_groups)]
            # DuckDB's intervals are bare bytes, and Spark's moments can lie beyond polars' years.
            self.intervals = {c.name for c in file.schema if c.converted_type == "INTERVAL"}
            moments = any(c.physical_type == "INT96" for c in file.schema)
            self.odd = self.intervals or moments or any(map(_odd, schema))
            self.declared: dict[str, Declared] = {}
            for name, j in self.places.items():
                kind = schema.field(j).type
                if pa.types.is_dictionary(kind) and (pandas or kind.ordered) and sum(self.groups):
                    levels = file.read_row_group(0, [schema.field(j).name]).column(0).chunk(0)
                    self.declared[name] = Declared("", (*levels.dictionary.tolist(),), kind.ordered)
        pairs = (map(unquote, part.split("=", 1)) for part in folder.parts if "=" in part)
        self.added = {n: None if t == HIVE_NULL else t for n, t in pairs if n not in self.places}
        self.names = [*self.places, *self.added]

    def slices(self, step: int) -> Iterator[tuple[Callable[[], pl.DataFrame], int]]:
        height = sum(self.groups)
        sizes = [min(step, height - start) for start in range(0, height, step)]
        for number, rows in enumerate((self.groups if self.odd else sizes) or [0]):
            yield partial(self._load, number, step), rows

    def _open(self) -> ParquetFile:
        source = io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source
        return ParquetFile(source, coerce_int96_timestamp_unit="us")

    def _load(self, number: int, step: int) -> pl.DataFrame:
        with decoding("Parquet file"):
            if self.odd:
                with self._open() as file:
                    table = file.read_row_group(number) if self.groups else file.read()
                columns = [self._column(table.select([j])) for j in self.places.values()]
            else:
                scan = pl.scan_parquet(self.source, glob=False, hive_partitioning=False)
                frame = scan.slice(number * step, step).collect()
                columns = [frame.to_series(j).alias("") for j in self.places.values()]
        rows = max(map(len, columns), default=0)
        columns += [pl.repeat(t, rows, dtype=pl.String, eager=True) for t in self.added.values()]
        return pl.DataFrame(dict(zip(self.names, map(plain_column, columns), strict=True)))

    def _column(self, table: Any) -> pl.Series:
        if table.column_names[0] in self.intervals:
            days = [30, 1, 1 / 86_400_000]  # in each of its months, days and milliseconds
            cells = (c and np.frombuffer(c, "<u4") @ days for c in table.column(0).to_pylist())
            return pl.Series(list(cells), dtype=pl.Float64)
        if _odd(table.field(0)):
            frame = table.to_pandas()
            return from_pandas(frame.iloc[:, 0] if frame.shape[1] else frame.index.to_series())
        return pl.Series("", table.column(0))


def _odd(field: Any) -> bool:
    """Such as a period, a time zone given as +05:30 or a decimal of over 38 digits."""
    extended = b"ARROW:extension:name" in (field.metadata or {})
    return extended or bool(re.search("extension<|tz=[-+]|decimal256", str(field.type)))
