"""A chunk of separated text as a frame of text cells.

It takes two parsers. On 20,000 rows of 50 numbers polars takes 17 ms and the csv module 235; but
polars fails on `5" disc` and on `1, "a,b"`, and cannot say which row is too short or too long.
"""

import numpy as np
import polars as pl

from logitpath.columns.forms import PADDING
from logitpath.errors import UserError
from logitpath.reading.dialect import Dialect, split_rows
from logitpath.reading.text import count_lines

WIDE = 50_000  # columns; polars' reader takes some 6 kB for each, however few the rows


def parse_delimited(
    data: bytes, dialect: Dialect, line: int, keep_uneven: bool = False
) -> tuple[pl.DataFrame, np.ndarray]:
    """The rows, and the line that each starts on. `data` has Unix line ends.

    A row of too few or too many values is an error or, if kept, has its line negated.
    """
    frame = _parse_regular(data, dialect)
    if frame is not None:
        return frame, np.arange(line, line + frame.height)
    return _parse_irregular(data.decode(), dialect, line, keep_uneven)


def _parse_regular(data: bytes, dialect: Dialect) -> pl.DataFrame | None:
    """By polars, if each line is one whole row; it pads short ones in silence."""
    separator = dialect.separator.encode()
    if data.endswith(b"\n\n") or not data.endswith(b"\n"):
        data = data.rstrip(b"\n") + b"\n"
    quoted = b'"' in data
    if len(separator) > 1 or data == b"\n" or len(dialect.names) > WIDE:
        return None
    if separator == b" ":
        if data.startswith(b" ") or any(run in data for run in (b"  ", b"\n ", b" \n", b"\t")):
            return None
    elif quoted and (separator + b' "' in data or b'\n "' in data or data.startswith(b' "')):
        return None
    try:
        schema = dict.fromkeys(dialect.names, pl.String)
        frame = pl.read_csv(data, has_header=False, separator=dialect.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if quoted and frame.height != count_lines(data):
        return None
    unfinished = frame.to_series(-1).null_count()
    if unfinished and frame.width > 1:
        text = np.frombuffer(data, np.uint8)
        before_ends = text[np.flatnonzero(text == ord("\n")) - 1]
        if unfinished != np.count_nonzero(before_ends == separator[0]):
            return None
    return frame


def _parse_irregular(
    text: str, dialect: Dialect, line: int, keep_uneven: bool
) -> tuple[pl.DataFrame, np.ndarray]:
    """By the csv module, which reads stray quotes, padding and cells of several lines."""
    width = len(dialect.names)
    reader = split_rows(text, dialect.separator)
    cells: list[str] = []
    lines, start, note = [], line, None
    for row in reader:
        here, start = start, line + reader.line_num
        if start - here > 2 and _swallows_rows(row, dialect):
            raise UserError(f"Row {here} opens a quote that it does not close. Correct the file.")
        if len(row) != width:
            filled = [index for index, cell in enumerate(row) if cell.strip(PADDING)]
            if not filled or row[0].startswith("#"):
                continue
            if keep_uneven and (len(row) < width or filled[-1] >= width):
                row += [""] * (width - len(row))
                row[width - 1 :], here = [dialect.separator.join(row[width - 1 :])], -here
            elif len(row) == 1:  # harmless below the table
                note = note or _uneven(here, 1, width)
                continue
            elif len(row) < width or filled[-1] >= width:
                raise note or _uneven(here, len(row), width)
        if note:
            raise note
        cells += row[:width]
        lines.append(here)
    columns = {name: cells[index::width] for index, name in enumerate(dialect.names)}
    frame = pl.DataFrame(columns, schema=dict.fromkeys(dialect.names, pl.String))
    return frame, np.array(lines, np.int64)


def _swallows_rows(row: list[str], dialect: Dialect) -> bool:
    """Whether one cell holds lines that look just like rows of the table."""
    separators = len(dialect.names) - 1
    inner = [line for cell in row for line in cell.split("\n")[1:-1]]
    alike = sum(line.count(dialect.separator) == separators for line in inner)
    return separators > 1 and alike > len(inner) / 2


def _uneven(line: int, count: int, width: int) -> UserError:
    cure = (
        "Put quotes round values that hold the separator"
        if count > width
        else "See whether the file was cut short"
    )
    return UserError(
        f"Row {line} has {count} value{'s' * (count > 1)}, but the table has {width} columns. "
        f"{cure}, or set prepare.separator or prepare.header."
    )
