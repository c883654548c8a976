"""One sheet of a workbook as CSV, so that it is read by the same rules as any other table."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from logitpath.columns.values import text_of
from logitpath.errors import UserError, nearest
from logitpath.limits import MAX_WORKBOOK_CELLS
from logitpath.reading.dialect import SAMPLE_ROWS


def sheet_as_csv(
    content: bytes, sheet: str | None, expected: Collection[str]
) -> tuple[bytes, str | None]:
    """The sheet, and a note if there was a choice."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = [_chosen(book.sheet_names, sheet)] if sheet else visible
        sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in names)
        cells = _with_the_table(sheets, expected)
    except CalamineError as error:
        raise UserError(
            f"The workbook cannot be opened ({error}). Save it again without a password."
        ) from None
    if cells is None or cells.end is None:
        raise UserError("The sheet is empty. Choose another with prepare.sheet.")
    if (cells.end[0] + 1) * cells.width > MAX_WORKBOOK_CELLS:
        raise UserError(f"The sheet has over {MAX_WORKBOOK_CELLS:,} cells. Save it as CSV.")
    text = io.StringIO()
    text.write("\n" * (cells.end[0] + 1 - cells.height))  # rows keep their numbers
    csv.writer(text, lineterminator="\n").writerows(_rows(cells))
    note = f'Read the sheet "{cells.name}", one of {len(names)}; prepare.sheet chooses another.'
    return text.getvalue().encode(), note if len(names) > 1 else None


def _with_the_table(sheets: Iterator[Any], expected: Collection[str]) -> Any:
    """The first sheet whose header has an expected name, or else the first with cells."""
    first, wanted = None, {name.casefold() for name in expected}
    for sheet in (sheet for sheet in sheets if sheet.height):
        first = first or sheet
        top = [list(map(text_of, row)) for row in sheet.to_python(nrows=SAMPLE_ROWS)]
        header = max(top, key=lambda row: sum(map(bool, row)))
        if any(name.casefold() in wanted for name in header if not name.isdigit()):
            return sheet
    return first


def _rows(sheet: Any) -> list[list[str]]:
    """A cell merged down a column holds its value for each of those rows."""
    from python_calamine import CellError, MergedCellsNotSupported

    rows = [
        [cell.value if type(cell) is CellError else text_of(cell) for cell in row]
        for row in sheet.to_python(preserve_errors=True)
    ]
    with suppress(MergedCellsNotSupported):
        for first, last in sheet.merged_cell_ranges:
            top, column = first[0] - sheet.start[0], first[1] - sheet.start[1]
            if top >= 0 and 0 <= column < sheet.width and first[1] == last[1]:
                for row in rows[top : top + 1 + last[0] - first[0]]:
                    row[column] = rows[top][column]
    return rows


def _chosen(names: list[str], sheet: str) -> str:
    if sheet in names:
        return sheet
    if sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise UserError(
        f'The workbook has no sheet "{sheet}"; it has {", ".join(names[:20])}.'
        + nearest(sheet, names)
    )
