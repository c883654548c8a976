"""From a piece's cells to numbers and codes, once each column's type is known."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.columns.forms import RUNS
from logitpath.columns.gaps import coded_gap
from logitpath.columns.series import parse_numbers
from logitpath.columns.values import gap_codes, number_text
from logitpath.limits import MAX_MAGNITUDE
from logitpath.preparing.guessing.cells import Cells, ends

FAR = 3  # A gap code is over this many times the size of any other value on its side of zero.
_RUNS = np.sort(RUNS)


def with_numbers(cells: Cells, worded: dict[int, Column]) -> Cells:
    """The cells, with these columns' words read as numbers too. A stray word is infinite."""
    words, values = cells.words, list(cells.values)
    for index, column in worded.items():
        span = words.span(index)
        values.append(parse_numbers(words.text[span], column)[words.entries_of(index) - span.start])
    order = np.argsort(plain := np.r_[cells.plain, list(worded)])
    return replace(cells, plain=plain[order], values=np.array([values[i] for i in order]))


def numbers_of(cells: Cells, columns: dict[int, Column]) -> np.ndarray:
    """(columns, rows)."""
    coded = [(row, gap_codes(c)) for row, c in enumerate(columns.values()) if c.missing]
    if not coded and np.array_equal(list(columns), cells.plain):
        return cells.values
    numbers = cells.values[np.searchsorted(cells.plain, list(columns))]
    for row, codes in coded:
        for place, code in enumerate(codes):
            numbers[row, numbers[row] == code] = coded_gap(place)
    return numbers


def codes_of(cells: Cells, codes: dict[int, dict[str, int]]) -> np.ndarray:
    """(columns, rows)."""
    words = cells.words
    chosen = np.flatnonzero(np.isin(words.column, list(codes)))
    pairs = zip(words.column[chosen].tolist(), words.text.gather(chosen).to_list(), strict=True)
    by_entry = np.zeros(len(words.column), np.int32)
    by_entry[chosen] = [codes[column][text] for column, text in pairs]
    return by_entry[words.entries[np.searchsorted(words.columns, list(codes))]]


def strays_of(
    cells: Cells, columns: list[int], labels: dict[int, dict[str, int]], classes: int
) -> dict[int, tuple[list[str], list[str]]]:
    """Each column's first stray cell in a labelled row, and some of its different stray words."""
    found, labelled = {}, codes_of(cells, labels)[0] < classes
    for index in columns:
        stray = np.isinf(cells.values[np.searchsorted(cells.plain, index)]) & labelled
        if stray.any():
            words = cells.words.text.gather(cells.words.entries_of(index)[stray])
            first = cells.row_name(int(stray.argmax()))
            found[index] = [first], words.unique().sort()[:100].to_list()
    return found


def find_gap_codes(cells: Blocks[Cells], columns: dict[int, Column]) -> dict[str, Counter[str]]:
    """Set each column's `usual`, add the runs beyond it to `missing`, and count those."""
    lows, highs, runs = zip(*cells.collect(_extremes, columns), strict=True)
    low, high = np.fmin.reduce(lows), np.fmax.reduce(highs)
    # The nearest run that is far, and not the extreme itself, which is somebody's own value.
    far = FAR * np.clip([-low, high], -MAX_MAGNITUDE, MAX_MAGNITUDE)
    nearest = np.r_[_RUNS, 1e11][np.searchsorted(_RUNS, far, "right")]
    listed, found = list(columns.values()), defaultdict[str, Counter[str]](Counter)
    for column, below, above in zip(listed, *nearest.tolist(), strict=True):
        column.usual = [-below, above]
    for (row, run), count in sorted(sum(runs, Counter()).items()):
        if not (column := listed[row]).usual[0] < run < column.usual[1]:
            column.missing = [*column.missing, number_text(run)]
            found[column.name][number_text(run)] = count
    return found


def _extremes(cells: Cells, columns: dict[int, Column]) -> tuple[np.ndarray, np.ndarray, Counter]:
    """Each column's ends without its runs, and how often each run beyond those ends occurs."""
    numbers, runs = numbers_of(cells, columns), Counter[tuple[int, float]]()
    low, high = ends(numbers, 1)
    for row in np.flatnonzero(np.isin(abs(low), RUNS) | np.isin(abs(high), RUNS)).tolist():
        is_run = np.isin(abs(numbers[row]), RUNS)
        runs.update((row, run) for run in numbers[row, is_run].tolist())
        low[row], high[row] = ends(numbers[row, ~is_run], 0)
    return low, high, runs
