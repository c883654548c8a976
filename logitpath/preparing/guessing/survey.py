"""What the whole table's cells show: its decimal mark, and the words of each worded column."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import is_date_format
from logitpath.columns.values import parse_number, text_of
from logitpath.errors import UserError
from logitpath.limits import MAX_LEVELS
from logitpath.params.settings import Prepare
from logitpath.preparing.guessing.cells import Cells, Wanted, read_cells
from logitpath.reading.pieces import Source

_THOUSANDS_SHOWN = re.compile("[0-9]{3}|.*[$£¥￥₹元].*")


@dataclass
class Survey:
    words: dict[int, Counter[str]]
    separator: str | None
    marks: set[str]  # the decimal marks that the user set, or else that columns show
    decimal: str  # of the plain columns
    exported: bool  # whether number columns write gaps as NA or the like
    rows: np.ndarray  # of each piece
    footers: np.ndarray
    sparse_widths: np.ndarray

    def mark_of(self, words: Counter[str]) -> tuple[str, str | None]:
        """The column's own cells decide, then the table. If neither can, also a word in doubt."""
        marked = [word for word in words if "." in word or "," in word]
        point, comma = ({w for w in marked if parse_number(w, m) is not None} for m in ".,")
        if len(point) != len(comma):
            return "." if len(point) > len(comma) else ",", None
        if len(self.marks) == 1 or not (doubtful := min(point & comma, default=None)):
            return self.decimal, None
        if "." in doubtful:
            return ".", doubtful if self.separator == ";" else None
        # Neither $1,860 nor 1,860 beside 720 is written to three decimals.
        shown = self.separator in (",", None) and any(map(_THOUSANDS_SHOWN.fullmatch, words))
        return ".", None if shown else doubtful


def survey(
    settings: Prepare, pieces: Blocks[Source], target: int, coded: set[int], separator: str | None
) -> tuple[Survey, Blocks[Cells]]:
    """Reads the table again if the pieces show that it was not read in the best way."""
    if settings.date_format and not is_date_format(settings.date_format):
        raise UserError(
            f'prepare.date_format "{settings.date_format}" is not a format like "%d/%m/%Y".'
        )
    gaps = [text_of(text).lower() for text in settings.missing]
    likely = settings.decimal or ("," if separator == ";" else ".")
    wanted = Wanted(target, frozenset(coded), likely, gaps)
    while True:
        cells = pieces.map(read_cells, wanted).kept()
        (point, comma, doubtful), plain, exported, sizes = cells.sum(_tally)
        shown = {mark for mark, seen in ((".", point > comma), (",", comma > point)) if seen.any()}
        marks = {settings.decimal} if settings.decimal else shown
        # One piece may have only numbers in a column where another has words.
        worded = plain < len(cells)
        worded |= (doubtful > 0) & (separator == ";" and len(marks) != 1)
        # A format such as %Y%m%d makes dates of what looks like numbers.
        worded |= (settings.date_format or "").replace("%", "").isalpha()
        decimal = min(marks) if len(marks) == 1 else "."
        if decimal != wanted.decimal:
            wanted = wanted._replace(decimal=decimal)
        elif plain[worded].any():
            wanted = wanted._replace(as_words=frozenset(np.flatnonzero(worded).tolist()))
        else:
            break
        del cells
    words = cells.sum(_vocabulary).of
    return Survey(words, separator, marks, decimal, exported > 0, *np.array(sizes).T), cells


def _tally(cells: Cells) -> tuple[np.ndarray, np.ndarray, int, list[tuple[int, int, int]]]:
    plain = np.bincount(cells.plain, minlength=cells.marks.shape[1])
    width = 0 if cells.sparse is None else cells.sparse.shape[1]
    return cells.marks, plain, cells.exported, [(cells.rows, cells.footer, width)]


@dataclass(frozen=True)
class Vocabulary:
    """Each worded column's words and their counts. A column stops growing once past MAX_LEVELS."""

    of: dict[int, Counter[str]]

    def __add__(self, other: "Vocabulary") -> "Vocabulary":
        growing = {i: w + other.of[i] for i, w in self.of.items() if len(w) <= MAX_LEVELS}
        return Vocabulary(self.of | growing)


def _vocabulary(cells: Cells) -> Vocabulary:
    words = cells.words
    found: dict[int, Counter[str]] = {column: Counter() for column in words.columns.tolist()}
    entries = words.column.tolist(), words.text.to_list(), words.rows.tolist()
    for column, text, count in zip(*entries, strict=True):
        found[column][text] = found[column].get(text, 0) + count
    return Vocabulary(found)
