"""A piece of a table: what one block reads, on whichever machine it runs."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logitpath.columns.forms import PADDING
from logitpath.columns.series import as_text
from logitpath.columns.values import text_of
from logitpath.errors import UserError
from logitpath.reading.delimited import parse_delimited
from logitpath.reading.dialect import Dialect
from logitpath.reading.libsvm import parse_libsvm
from logitpath.reading.text import unify_line_ends

TOTALS = re.compile(r"(?i)(grand )?totals?|sum|summe|gesamt|[合总總共]\s*[计計]|总和|汇总")
LONGEST_FOOTER = 10


class Declared(NamedTuple):
    """What a file says of a column. With levels it is a category, and its cells are their texts."""

    label: str = ""
    levels: tuple[str, ...] = ()
    ordered: bool = False


class Batch(NamedTuple):
    frame: pl.DataFrame  # text as it was typed, or a typed file's own types
    lines: np.ndarray  # each row's number in its file, as an editor or spreadsheet shows it
    sparse: Any = None  # LIBSVM's features, index j in column j; the frame then has the labels
    footer: int = 0  # rows of totals or notes below the table, left out
    done: int = 0  # bytes of a stream that have been read, as stored
    total: int | None = None


class Source(NamedTuple):
    parse: Callable[[], tuple[Any, ...]]  # gives the first fields of Batch
    size: int  # in bytes, unpacked
    names: list[str]  # the table's, in the order of its first file
    file: str = ""  # for messages; empty unless the table is a folder
    stamp: tuple[Path, int, int] | None = None  # of the file, when it was opened
    ends_file: bool = False
    known: Collection[str] = ()  # a model's levels, which are never taken for notes
    number: int = 0

    def read(self) -> Batch:
        try:
            frame, lines, sparse, *_ = Batch(*self.parse())
        except UserError as error:
            raise UserError(f"{self.file}{error}") from None
        finally:
            if self.stamp and stamp_of(path := self.stamp[0]) != self.stamp:
                raise UserError(f"{path} changed while it was read. Run again once it is saved.")
        if frame.columns != self.names:
            frame = pl.DataFrame([frame.get_column(name) for name in self.names])
        footer = _footer(frame, self.known) if self.ends_file and sparse is None else []
        end = min(footer, default=frame.height)
        return Batch(frame.head(end) if footer else frame, lines[:end], sparse, len(footer))


def parse_text(
    data: bytes | tuple[Path, int, int], dialect: Dialect | None, line: int, uneven: bool
) -> tuple[Any, ...]:
    """`data` may be a file, with a start and a size. LIBSVM has no dialect."""
    if isinstance(data, tuple):
        with data[0].open("rb") as file:
            file.seek(data[1])
            data = file.read(data[2])
    data = unify_line_ends(data)
    return parse_delimited(data, dialect, line, uneven) if dialect else parse_libsvm(data, line)


def parse_typed(load: Callable[[], pl.DataFrame], line: int) -> tuple[Any, ...]:
    return (frame := load()), np.arange(frame.height) + line


def stamp_of(path: Path) -> tuple[Path, int, int] | None:
    return (path, path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def _footer(frame: pl.DataFrame, known: Collection[str]) -> list[int]:
    """The last rows that are totals, or notes alone on their rows, by a word that occurs once."""
    rows: list[int] = []
    for row in reversed(range(frame.height)):
        filled = {j: text for j, cell in enumerate(frame.row(row)) if (text := text_of(cell))}
        alone = frame.width > 2 and len(filled) == 1
        marked = (
            (as_text(frame.to_series(j)).str.strip_chars(PADDING) == text).sum() == 1
            for j, text in filled.items()
            if j < 3 and text not in known
            if TOTALS.fullmatch(text.rstrip(":：")) or (alone and re.search(r"[\s:：]", text))
        )
        if len(rows) == LONGEST_FOOTER or (filled and not any(marked)):
            break
        rows += [row] * bool(filled)
    return rows
