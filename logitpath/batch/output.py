"""Write scored rows as CSV: whole or not at all, and with text that a spreadsheet will not run."""

import codecs
import io
import os
import re
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from logitpath.columns.forms import PADDING, number_pattern
from logitpath.columns.series import as_text
from logitpath.files import FORMULA, remove, replacing

# These begin as formulas do, but are not: signed numbers, and signs that stand for a gap.
HARMLESS = f"{number_pattern('.')}|{number_pattern(',')}|^[-+]*$"


class CsvWriter:
    def __init__(self, file: BinaryIO, out: Path | None, numbers: Collection[str]) -> None:
        """The columns in `numbers` have been read as numbers, so they hold no formula."""
        self._file, self._numbers = file, set(numbers)
        self._separator = "\t" if out and out.suffix.lower() == ".tsv" else ","
        self._may_mark = out is not None
        self._started, self.rows = False, 0

    def write(self, frame: pl.DataFrame) -> None:
        # Through memory, since polars would hide why a write failed: a closed pipe or a full disk.
        text = io.BytesIO()
        if not self._started:
            names = pl.DataFrame([_guarded(pl.Series(frame.columns))]).transpose()
            names.write_csv(text, include_header=False, separator=self._separator)
        # By position, since polars takes a name such as ^a.*$ for a pattern.
        columns = {str(at): self._as_safe_text(column) for at, column in enumerate(frame)}
        pl.DataFrame(columns).write_csv(text, include_header=False, separator=self._separator)
        # Excel needs a byte order mark to read anything but ASCII; programs in a pipe do not.
        if self._may_mark and not self._started and not text.getvalue().isascii():
            self._file.write(codecs.BOM_UTF8)
        self._started, self.rows = True, self.rows + len(frame)
        self._file.write(text.getbuffer())
        self._file.flush()

    def _as_safe_text(self, column: pl.Series) -> pl.Series:
        is_number = column.name in self._numbers or column.dtype.is_numeric()
        return column if is_number else _guarded(as_text(column.alias("")))


def _guarded(text: pl.Series) -> pl.Series:
    if not (runs := text.str.contains(FORMULA)).any():
        return text
    runs &= ~text.str.strip_chars(PADDING).str.contains(HARMLESS)
    return ("'" + text).zip_with(runs.fill_null(False), text)


@contextmanager
def destination(out: Path | None) -> Iterator[BinaryIO]:
    """`out`, or standard output. A file gets all the rows or none; a pipe cannot take any back."""
    if out is None:
        with _undone_on_failure(sys.stdout.buffer) as file:
            yield file
    elif out.exists() and not out.is_file():  # A device or a named pipe must not be replaced.
        with out.open("wb") as file:
            yield file
    else:
        _clear_leavings(out.resolve().parent)
        with replacing(out.resolve()) as scratch, scratch.open("wb") as file:
            yield file


@contextmanager
def scratch_folder(out: Path) -> Iterator[Path]:
    _clear_leavings(out.parent)
    folder = out.with_name(f".{out.name}.{os.getpid()}.partial")
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        remove(folder)


def _clear_leavings(folder: Path) -> None:
    """Of runs that were killed outright. Each is named after its process."""
    for path in folder.glob(".*.partial"):
        import psutil

        process = re.fullmatch(r"\..+\.([0-9]{1,9})\.partial", path.name)
        if process and not psutil.pid_exists(int(process[1])):
            remove(path)


def status_of(file: BinaryIO) -> os.stat_result | None:
    """The status of the regular file behind a stream, if there is one."""
    try:
        status = os.fstat(file.fileno())
    except io.UnsupportedOperation:
        return None
    return status if stat.S_ISREG(status.st_mode) else None


@contextmanager
def _undone_on_failure(file: BinaryIO) -> Iterator[BinaryIO]:
    before = status_of(file)
    try:
        yield file
        file.flush()
    except BaseException:
        if before:
            os.ftruncate(file.fileno(), before.st_size)
            os.lseek(file.fileno(), before.st_size, os.SEEK_SET)
        raise
