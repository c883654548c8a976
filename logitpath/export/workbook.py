"""Tables as an Excel workbook, in which numbers are numbers and text is never a formula."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.image import Image

from logitpath.files import replacing
from logitpath.report.drawing.labels import width
from logitpath.report.drawing.style import MUTED

NARROWEST, WIDEST, UPRIGHT = 12, 48, 100  # in characters: a column, and a page that is not turned
LINE = 15  # points


@dataclass(frozen=True)
class Sheet:
    name: str  # at most 31 characters, from the catalogue
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]  # None and NaN are left empty
    formats: Sequence[str] = ()  # Excel's number format for each column
    notes: Sequence[str] = ()  # under the title
    grouped: bool = False  # whether a rule is drawn wherever the first cell changes
    pictures: Sequence[tuple[str, str, bytes]] = ()  # each a title, a caption and a PNG


def write_workbook(path: Path, sheets: Sequence[Sheet]) -> None:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        look = cache(lambda **given: book.add_format({"valign": "top"} | given))
        for sheet in sheets:
            _fill(book.add_worksheet(sheet.name), sheet, look)
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())


def _fill(page: Any, sheet: Sheet, look: Any) -> None:
    columns = list(zip(*sheet.rows, strict=True)) or [() for _ in sheet.header]
    texts = [[cell for cell in column if isinstance(cell, str)] for column in columns]
    widths = [min(max([NARROWEST, *map(_characters, own)]), WIDEST) for own in texts]
    words = (max(map(_characters, name.split()), default=0) + 2 for name in sheet.header)
    widths = list(map(max, widths, words)) or [2 * WIDEST, NARROWEST]
    sides = ["left" if own else "right" for own in texts]
    for at, size in enumerate(widths):
        page.set_column(at, at, size)

    def paragraph(row: int, text: str, **given: Any) -> None:
        page.merge_range(row, 0, row, max(len(widths), 2) - 1, "", look())
        page.write_string(row, 0, text, look(text_wrap=True, **given))
        page.set_row(row, LINE * _lines(text, sum(widths)))

    page.write_string(0, 0, sheet.title, look(bold=True, font_size=13))
    for row, note in enumerate(sheet.notes, 1):
        paragraph(row, note, font_color=MUTED)
    top = len(sheet.notes) + 2
    for at, name in enumerate(sheet.header):
        heading = look(bold=True, text_wrap=True, top=2, bottom=1, align=sides[at], valign="bottom")
        page.write_string(top, at, name, heading)
    # LibreOffice does not heighten a row for its wrapped text.
    both = zip(sheet.header, widths, strict=False)
    lines = (sum(_lines(line, size) for line in name.split("\n")) for name, size in both)
    page.set_row(top, LINE * max(lines, default=1) + 2)

    for place, cells in enumerate(sheet.rows):
        is_last = place == len(sheet.rows) - 1
        rule = 2 if is_last else int(sheet.grouped and sheet.rows[place + 1][0] != cells[0])
        for at, cell in enumerate(cells):
            where = top + 1 + place, at
            if isinstance(cell, str):
                page.write_string(*where, cell, look(bottom=rule, text_wrap=True))
            elif cell is not None and math.isfinite(cell):
                form = sheet.formats[at] if sheet.formats else "General"
                page.write_number(*where, cell, look(bottom=rule, num_format=form, align=sides[at]))
            else:
                page.write_blank(*where, None, look(bottom=rule))

    starts = []
    for title, caption, png in sheet.pictures:
        starts.append(top)
        page.write_string(top, 0, title, look(bold=True))
        paragraph(top + 1, caption)
        image = Image(io.BytesIO(png))
        page.insert_image(top + 2, 0, image)
        top += 4 + math.ceil(72 * image.height / image.y_dpi / LINE)

    page.set_h_pagebreaks(starts[1:])
    page.hide_gridlines(2)
    if len(sheet.rows) > 25:
        page.freeze_panes(top + 1, 0)
    if sheet.rows:
        page.repeat_rows(top)
    if sum(widths) > UPRIGHT:
        page.set_landscape()
    page.set_paper(9)  # A4
    page.fit_to_pages(1, 0)


def _lines(text: str, size: float) -> int:
    return math.ceil(_characters(text) / size)


def _characters(text: str) -> float:
    return width(text, 1) * 1.7 + 2
