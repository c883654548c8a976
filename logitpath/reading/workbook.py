"""One sheet of a workbook as CSV, so that it is read by the same rules as any other table."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import fromstring

from python_calamine import CalamineWorkbook, CellError, MergedCellsNotSupported, SheetVisibleEnum

from logitpath import limits
from logitpath.columns.values import text_of
from logitpath.errors import UserError, nearest
from logitpath.reading.dialect import SAMPLE_ROWS
from logitpath.reading.options import Reading
from logitpath.reading.unpack import check_unpacked, decoding

_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')


def sheet_as_csv(data: bytes, options: Reading, notes: dict[str, Any]) -> io.BytesIO:
    """The first sheet with an expected name in its header."""
    with decoding("workbook", "Save it again as .xlsx, without a password."):
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        # Their readers fill a sheet's whole rectangle, whose size cannot be seen beforehand.
        if archive and "xl/workbook.xml" not in archive.namelist():
            raise UserError("An .ods or .xlsb workbook is not read. Save it as .xlsx or CSV.")
        size = sum(member.file_size for member in archive.infolist()) if archive else len(data)
        check_unpacked(size, len(data))
        if size > limits.MAX_WORKBOOK_BYTES:
            raise UserError("The workbook is too large to open. Save the sheet as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [_chosen(book.sheet_names, options.sheet)] if options.sheet else visible
        chosen, wanted = None, {name.casefold() for name in options.expected if not name.isdigit()}
        for name in names:
            if archive:
                _check_extent(archive, name)
            cells = book.get_sheet_by_name(name, load_merged_cells=True)
            top = [list(map(text_of, row)) for row in cells.to_python(nrows=SAMPLE_ROWS)]
            header = max(top, key=lambda row: sum(map(bool, row)), default=[])
            found = wanted.intersection(map(str.casefold, header))
            chosen = cells if found or (top and not chosen) else chosen
            if found:
                break
    if chosen is None:
        raise UserError("The sheet is empty. Choose another with prepare.sheet.")
    if len(names) > 1:
        notes["chose_sheet"] = {"sheet": chosen.name}
    text = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="")
    csv.writer(text, lineterminator="\n").writerows(_rows(chosen, options.decimal))
    text.seek(0)
    return text.detach()


def _check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """From the cells' addresses, since opening a sheet takes memory for its whole rectangle."""
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(s for s in sheets if s.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    filled, height, last = 0, 0, b""
    with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as part:
        for found in map(_FILLED_CELL.findall, iter(lambda: part.read(2**22), b"")):
            last = max({last, *(column for column, _ in found)}, key=lambda c: (len(c), c))
            filled, height = filled + len(found), int(found[-1][1]) if found else height
    area = height * sum((letter - 64) * 26**i for i, letter in enumerate(last[::-1]))
    most = max(limits.FREELY_EMPTY_CELLS, limits.MAX_EMPTY_RATIO * filled)
    if area > min(most, limits.MAX_WORKBOOK_CELLS):
        raise UserError(
            f'The sheet "{name}" reaches column {last.decode()} and row {height}: {area:,} cells, '
            f"of which {filled:,} are filled. Delete any far from the table, or save it as CSV."
        )


def _rows(sheet: Any, decimal: str) -> Iterator[list[str]]:
    """Each on the line of its number. A cell merged down a column counts for each of its rows."""
    merged: dict[int, list[tuple[int, int]]] = {}
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if left == right and 0 <= left - sheet.start[1] < sheet.width:
                merged.setdefault(top, []).append((left - sheet.start[1], bottom))
    carried: list[tuple[int, int, Any]] = []
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        carried += [(column, end, row[column]) for column, end in merged.get(number, ())]
        for column, _, cell in (carried := [each for each in carried if each[1] >= number]):
            row[column] = cell
        blank = number < sheet.start[0] or row.count("") == len(row)
        if decimal != ".":
            row = [text_of(c).replace(".", decimal) if type(c) is float else c for c in row]
        yield [] if blank else [c.value if type(c) is CellError else text_of(c) for c in row]


def _chosen(names: list[str], sheet: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if sheet not in names and sheet not in by_number:
        has = f"it has {', '.join(names[:20])}.{nearest(sheet, names)}"
        raise UserError(f'The workbook has no sheet "{sheet}"; {has}')
    return sheet if sheet in names else by_number[sheet]
