"""A piece of a table file: what one block reads, on whichever machine it runs."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logitpath.errors import UserError
from logitpath.reading.chunks import unify_line_ends
from logitpath.reading.delimited import parse_delimited
from logitpath.reading.dialect import Dialect
from logitpath.reading.libsvm import LABEL, parse_libsvm


class Content(NamedTuple):
    frame: pl.DataFrame
    lines: np.ndarray  # each row's number in its file, as an editor or spreadsheet shows it
    sparse: Any = None  # LIBSVM's features; the frame then has the labels alone


@dataclass(frozen=True)
class TextPiece:
    dialect: Dialect | None  # None for LIBSVM
    line: int
    size: int
    data: bytes | None  # None once it has been parked in `path`
    start: int | None  # where the file holds these very bytes, if it does
    path: Path | None = None

    @property
    def names(self) -> list[str]:
        return self.dialect.names if self.dialect else [LABEL]

    def parked(self, file: Path, scratch: Path) -> "TextPiece":
        """The same piece, small enough to send anywhere: a range of `file`, or else `scratch`."""
        if self.start is not None:
            return replace(self, data=None, path=file)
        scratch.write_bytes(self.data or b"")
        return replace(self, data=None, path=scratch, start=0)

    def read(self) -> Content:
        data = self.data or b""
        if self.path:
            with self.path.open("rb") as file:
                file.seek(self.start or 0)
                data = file.read(self.size)
        data = unify_line_ends(data)
        if self.dialect is None:
            return Content(*parse_libsvm(data, self.line))
        return Content(*parse_delimited(data, self.dialect, self.line))


@dataclass(frozen=True)
class ParquetPiece:
    source: Path | bytes
    names: list[str]
    start: int
    rows: int
    size: int  # unpacked, roughly
    # Columns that the folders above the file stand for, as in year=2024/part-0.parquet.
    constants: dict[str, str | None] = field(default_factory=dict)

    def parked(self, file: Path, scratch: Path) -> "ParquetPiece":
        return self

    def read(self) -> Content:
        try:
            frame = scan_parquet(self.source).slice(self.start, self.rows).collect()
        except pl.exceptions.PolarsError as error:
            raise damaged_parquet(error) from None
        frame.columns = self.names[: frame.width]
        constants = (pl.lit(text, pl.String).alias(name) for name, text in self.constants.items())
        lines = np.arange(frame.height) + self.start + 1
        return Content(frame.with_columns(constants) if self.constants else frame, lines)


Piece = TextPiece | ParquetPiece


class Source(NamedTuple):
    number: int
    piece: Piece
    file: str  # for messages; empty unless the table is a folder
    ends_file: bool


def scan_parquet(source: Path | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(source, glob=False, hive_partitioning=False)


def damaged_parquet(error: Exception) -> UserError:
    cause = str(error).partition("\n")[0]
    return UserError(f"The Parquet file is damaged or cut short ({cause}). Copy it again.")
