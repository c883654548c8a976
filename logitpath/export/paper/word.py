"""The paper as a Word file: three-line tables, and figures with their captions."""

import io
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor

from logitpath.export.paper.contents import Paper, Plate
from logitpath.files import replacing
from logitpath.report.drawing.labels import CONTROLS, width
from logitpath.report.paper.printed import Printed
from logitpath.report.text import say, sentences

PAGE, MARGIN, FIGURE = (Cm(21), Cm(29.7)), Cm(2), Cm(11)
TEXT_WIDTH = PAGE[0] - 2 * MARGIN
FONTS = {"ascii": "Times New Roman", "hAnsi": "Times New Roman", "eastAsia": "宋体"}
TABLE_SIZE = 9  # points
THICK, THIN = 12, 6  # eighths of a point
KEPT_WHOLE = 36  # lines; a longer table may run on to the next page


def write_word(path: Path, paper: Paper) -> None:
    document = _blank(paper.title)
    document.add_heading(_clean(paper.title), 1)
    document.add_heading(say("sections.methods"), 2)
    document.add_paragraph(_clean(paper.methods))
    if paper.warnings:
        document.add_heading(say("paper.warnings"), 2)
    for warning in paper.warnings:
        document.add_paragraph(_clean(warning), "List Bullet")
    for number, table in enumerate(paper.tables, 1):
        _add_table(document, number, table)
    for plate in paper.plates:
        _add_plate(document, plate)
    with replacing(path) as scratch:
        document.save(str(scratch))


def _blank(title: str) -> Any:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = _clean(title)[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
    document.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
    sizes = {"Normal": 10.5, "Heading 1": 15, "Heading 2": 12, "Caption": 10}
    for name, size in (sizes | {"Table Text": TABLE_SIZE}).items():
        style = document.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        fonts = style.element.rPr.get_or_add_rFonts()
        fonts.attrib.clear()  # A theme's font would win over a named one.
        fonts.attrib.update({qn(f"w:{script}"): font for script, font in FONTS.items()})
    spacing = document.styles["Table Text"].paragraph_format
    spacing.space_before = spacing.space_after = Pt(1.5)
    spacing.line_spacing = 1
    return document


def _add_table(document: Any, number: int, printed: Printed) -> None:
    title = say("paper.table", number=number, title=printed.title)
    spacing = document.add_paragraph(_clean(title), "Caption").paragraph_format
    spacing.space_before, spacing.space_after, spacing.keep_with_next = Pt(18), Pt(4), True
    lines = [(printed.header, "heading"), *printed.lines]
    table, widths = document.add_table(len(lines), len(printed.header)), _widths(printed)
    table.autofit = False
    for column, size in zip(table.columns, widths, strict=True):
        column.width = size
    text_style = document.styles["Table Text"].style_id
    for at, (row, (texts, style)) in enumerate(zip(table.rows, lines, strict=True)):
        _add(row._tr.get_or_add_trPr(), "cantSplit")
        if at == 0:
            _add(row._tr.get_or_add_trPr(), "tblHeader")
        is_last, rules = at == len(lines) - 1, {"top": THICK, "bottom": THIN} if at == 0 else {}
        rules |= {"bottom": THICK} if is_last else {}
        holds_on = (len(lines) <= KEPT_WHOLE or at < 3) and (bool(printed.notes) or not is_last)
        for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            cell.width, paragraph = widths[place], cell.paragraphs[0]
            paragraph._p.style = text_style  # Looking it up for each cell is slow.
            paragraph.add_run(_clean(text)).bold = style == "heading" or None
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER if place else WD_ALIGN_PARAGRAPH.LEFT
            paragraph.paragraph_format.keep_with_next = holds_on
            if style == "inner" and not place:
                paragraph.paragraph_format.left_indent = Pt(10)
            borders = _add(cell._tc.get_or_add_tcPr(), "tcBorders")
            for side, thickness in rules.items():
                _add(borders, side, val="single", sz=str(thickness), color="000000")
    if printed.notes:
        notes = say("paper.note", notes=sentences(*printed.notes))
        document.add_paragraph(_clean(notes), "Table Text")


def _widths(printed: Printed) -> list[Emu]:
    """Numbers stay on one line if they can; names and headers wrap."""
    columns = zip(*(line.cells for line in printed.lines), strict=True)
    cells = [max(width(text, TABLE_SIZE) for text in own) for own in columns]
    words = [max(width(word, TABLE_SIZE) for word in name.split()) for name in printed.header]
    needed = [0.85 * max(own, min(word, 60)) + 12 for own, word in zip(cells, words, strict=True)]
    needed[0] = min(needed[0] + 10, max(Emu(TEXT_WIDTH).pt - sum(needed[1:]), 90))
    return [Emu(int(TEXT_WIDTH * each / sum(needed))) for each in needed]


def _add_plate(document: Any, plate: Plate) -> None:
    paragraph = document.add_paragraph()
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    paragraph.paragraph_format.space_before = Pt(14)
    picture = paragraph.add_run().add_picture(io.BytesIO(plate.png), width=FIGURE)
    if picture.height > (tallest := PAGE[1] - 4 * MARGIN):
        picture.width, picture.height = FIGURE * tallest // picture.height, tallest
    caption = document.add_paragraph(_clean(plate.title), "Caption").paragraph_format
    caption.space_after, caption.keep_with_next = Pt(2), True
    note = document.add_paragraph(_clean(plate.caption), "Table Text")
    note.paragraph_format.keep_together = True


def _add(parent: Any, tag: str, **attributes: str) -> Any:
    parent.append(OxmlElement(f"w:{tag}", {qn(f"w:{k}"): v for k, v in attributes.items()}))
    return parent[-1]


def _clean(text: str) -> str:
    return CONTROLS.sub(" ", text)
