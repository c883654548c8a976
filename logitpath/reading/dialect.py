"""From a file's first lines: its separator, where the table starts, and the columns' names."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice, repeat
from typing import Any, NamedTuple

from logitpath.columns.forms import NUMBER_GAPS, PADDING
from logitpath.columns.values import parse_number
from logitpath.errors import UserError
from logitpath.limits import MAX_ROW_BYTES, check_width
from logitpath.reading.options import Reading

# Of those that fit equally well the first is taken, since commas also occur in numbers.
SEPARATORS = ("\t", ";", "|", ",", "，", " ")
NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
SAMPLE_ROWS, SAMPLE_BYTES, SAMPLE_COLUMNS = 100, 1_000_000, 100
UNNAMED = "Unnamed: "  # as pandas names them, so that its frames fit the model

csv.field_size_limit(MAX_ROW_BYTES)


class Dialect(NamedTuple):
    separator: str
    names: list[str]
    lines_above: int  # before the first row of data, the header included


def split_rows(text: str, separator: str) -> Any:
    """A csv reader of text with Unix line ends. Spaces separate in runs."""
    lines: Iterator[str] = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    padded = separator == " " or ' "' in text
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded)


def find_dialect(data: bytes, options: Reading, notes: dict[str, Any]) -> Dialect:
    expected, header = options.expected, options.header
    above = (header or 0) + options.skip_rows
    lines = data.split(b"\n", SAMPLE_ROWS + above)[: SAMPLE_ROWS + above]
    while len(lines) > 5 + above and sum(map(len, lines)) > SAMPLE_BYTES:
        lines.pop()
    text = b"\n".join(lines).decode().removeprefix("\ufeff")
    declared = re.match(r'"?sep=(.)"?$', text.partition("\n")[0])
    separator = options.separator or (declared[1] if declared else _separator(text, expected))
    separator = NAMED_SEPARATORS.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise UserError('prepare.separator must be one character such as ";", or tab or space.')

    reader = split_rows(text, separator)
    rows, ends = [], [0]
    for row in reader:
        rows.append(list(map(str.strip, row, repeat(PADDING))))
        ends.append(reader.line_num)
    if declared:
        rows[0] = []
    if not any(map(any, rows)):
        raise UserError("The file is empty.")
    width = _usual_width(rows[header or 0 :] if any(map(any, rows[header or 0 :])) else rows)
    check_width(width)
    if (header or 0) > len(rows):
        raise UserError(f"prepare.header is {header}, but the file has {len(rows)} rows.")
    top, named = (header - 1, True) if header else _find_header(rows, width, expected, header != 0)
    below = rows[top + named :]
    skipped = options.skip_rows or (_more_headings(below) if named and not header else 0)
    names = _names(rows[top], below[skipped:], width) if named else _positions(width)
    if header is None and (passed_over := sum(map(any, rows[:top])) + skipped):
        notes["skipped_rows"] = {"rows": passed_over}
    if header is None and not named:
        notes["no_header"] = {}
    return Dialect(separator, names, ends[min(top + named + skipped, len(rows))])


def _more_headings(rows: list[list[str]]) -> int:
    """Qualtrics marks the rows that it puts under the header. Others' can only be suspected."""
    for count, row in enumerate(rows[:2], 1):
        if any(cell.startswith('{"ImportId"') for cell in row[:1]):
            return count
    whole = (row[:SAMPLE_COLUMNS] for row in rows if len(row) == len(rows[0]))
    columns = [list(cells) for cells in zip(*whole, strict=True)]
    regular = (c for c in columns if len(c) > 20 and (len(set(c)) < len(c) / 4 or _numeric(c)))
    words: list[str] = []
    for top, *below in regular:
        if top in (*below, *words, *NUMBER_GAPS) or _is_number(top):
            return 0
        words.append(top)
    if len(words) > 1:
        raise UserError(
            f'The row under the header ("{words[0][:60]}", …) looks like more headings. Set '
            "prepare.skip_rows to the number of such rows; if it is data, set prepare.header."
        )
    return 0


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width] * min(width, 3), width), default=0)


def _separator(text: str, expected: Collection[str]) -> str:
    """The one that cuts the most rows into the same number of cells."""
    fit: dict[str, int] = {}
    # A single column, of names with spaces or of numbers with commas, unless that line is a title.
    first, _, below = text.partition("\n")
    name = first.strip(PADDING + '"')
    if name in expected and not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", below):
        return next((s for s in SEPARATORS if s not in text), ",")
    for separator in filter(text.__contains__, SEPARATORS):
        rows = [row for row in islice(split_rows(text, separator), SAMPLE_ROWS) if any(row)]
        width = _usual_width(rows)
        if width < 2 or (separator == " " and fit and _holds_separators(rows)):
            continue
        fit[separator] = sum(len(row) == width for row in rows)
    return max(fit, key=fit.__getitem__, default=",")


def _holds_separators(rows: list[list[str]]) -> bool:
    cells = (cell for row in rows for cell in row[:SAMPLE_COLUMNS])
    return any(re.search("[,;|]", cell) and not _is_number(cell) for cell in cells)


def _is_number(cell: str) -> bool:
    return not cell.endswith(",") and any(parse_number(cell, mark) is not None for mark in ".,")


def _find_header(
    rows: list[list[str]], width: int, expected: Collection[str], allowed: bool
) -> tuple[int, bool]:
    """The table's first row, and whether it holds names."""
    positions = set(_positions(width))
    wanted = {name.casefold() for name in expected if name not in positions}
    filled = [sum(map(bool, row)) for row in rows]
    if allowed and wanted:
        hits = [len(wanted.intersection(map(str.casefold, row))) for row in rows]
        fullest = max(filled)
        named = [i for i in range(len(rows)) if hits[i] and 2 * filled[i] >= min(fullest, 4)]
        if named:
            return max(named, key=lambda i: (hits[i], filled[i] > fullest / 2, -i)), True

    sampled = sorted({*range(min(width, SAMPLE_COLUMNS)), width - 1})
    whole = [i for i, row in enumerate(rows) if filled[i] and len(row) >= width - 1]
    body = [rows[i] for i in whole[1:] if len(rows[i]) >= width]
    numeric = [j for j in sampled if _numeric([row[j] for row in body])]

    def numbers_in(row: list[str]) -> list[bool]:
        cells = (row[j] for j in numeric if j < len(row))
        return [_is_number(cell) for cell in cells if cell.lower() not in NUMBER_GAPS]

    def is_data(row: list[str]) -> bool:
        return len(row) >= width and any(numbers_in(row)) and all(numbers_in(row))

    usual = sorted(filled[i] for i in whole)[len(whole) // 2]
    top = next(i for i in whole if filled[i] > usual / 2 or is_data(rows[i]))
    first = rows[top]
    counts_up = width > 2 and first in (_positions(width), ["0", *_positions(width - 1)])
    if not allowed or counts_up or not all(numbers_in(first)):
        return top, allowed
    if numeric or not body:
        return top, not any(map(_is_number, first)) and bool(wanted)
    return top, bool(wanted) or not expected


def _numeric(cells: list[str]) -> bool:
    known = [cell for cell in cells[:30] if cell.lower() not in NUMBER_GAPS]
    return sum(map(_is_number, known)) > len(known) / 2


def _positions(width: int) -> list[str]:
    return [str(position) for position in range(1, width + 1)]


def _names(header: list[str], below: list[list[str]], width: int) -> list[str]:
    # R's write.table gives its row names no heading; other programs end each row with a separator.
    if len(header) == width - 1 and any(row[-1] for row in below if len(row) == width):
        labels = [row[0] for row in below if len(row) == width]
        if len(set(labels)) < len(labels) or not all(labels):
            raise UserError(
                f"The header has {len(header)} names, but the rows have {width} values. "
                "Add the missing name, and put quotes round values that hold the separator."
            )
        header = ["", *header]
    while len(header) > width and not header[-1]:
        header = header[:-1]
    return unique_names(header + [""] * (width - len(header)))


def unique_names(header: list[str]) -> list[str]:
    """A repeated name x becomes x.1, x.2, …"""
    check_width(len(header))
    header = [name.strip(PADDING) for name in header]
    taken, names = set(header), []
    repeats: Counter[str] = Counter()
    for position, typed in enumerate(header):
        name = typed or f"{UNNAMED}{position}"
        while repeats[typed] and name in taken:
            name = f"{typed or name}.{repeats[typed]}"
            repeats[typed] += name in taken
        repeats[typed] += 1
        taken.add(name)
        names.append(name)
    return names
