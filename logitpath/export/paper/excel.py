"""The paper as a workbook: each table as printed, and then with its numbers unrounded."""

from pathlib import Path

from logitpath.export.paper.contents import Paper
from logitpath.export.workbook import Sheet, write_workbook
from logitpath.report.text import say

UNROUNDED = ("baseline", "odds_ratios", "coefficients", "term_tests", "scores", "effects")
INDENT = "    "


def write_excel(path: Path, paper: Paper) -> None:
    sheets = []
    for number, table in enumerate(paper.tables, 1):
        name, title = (
            say(f"paper.{c}", number=number, title=table.title) for c in ("tab", "table")
        )
        rows = [
            [INDENT * (style == "inner") + first, *rest] for (first, *rest), style in table.lines
        ]
        sheets.append(Sheet(name, title, table.header, rows, notes=table.notes))
    methods, figures = say("sections.methods"), say("paper.figures")
    sheets.append(Sheet(methods, paper.title, [], [], notes=[paper.methods, *paper.warnings]))
    sheets.append(Sheet(figures, figures, [], [], pictures=paper.plates))
    for name in UNROUNDED:
        if tidy := paper.results.table(name):
            cells = list(zip(*tidy.values(), strict=True))
            sheets.append(Sheet(name, say("paper.unrounded", name=name), list(tidy), cells))
    write_workbook(path, sheets)
