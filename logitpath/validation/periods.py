"""Cut a time column into periods, which widen as the stream shows how long the time is."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from logitpath.columns.column import Column
from logitpath.columns.series import as_text, parse_numbers
from logitpath.columns.values import number_text, parse_number, text_of
from logitpath.errors import UserError
from logitpath.params.load import params_of
from logitpath.preparing.guessing.dates import date_format
from logitpath.preparing.guessing.problems import Problems

WIDENING = ("day", "month", "quarter", "year")  # Each lies whole within the next; weeks do not.
MOST_PERIODS, MOST_ASKED_FOR = 31, 400
MOST_TRIED = 5000  # different texts, in each format
UNDATED = np.inf
PACKED_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?")


@dataclass
class Periods:
    """A period is known by its start. Plain numbers are cut in ones, then tens, and so on."""

    name: str
    unit: str | None = None  # as the user asked; otherwise it follows `step`
    date_format: str | None = None
    step: int = 0
    column: Column | None = None

    def read(self, cells: pl.Series) -> np.ndarray:
        """Days since 1970, or plain numbers. The first cells that are filled settle which."""
        self.column = self.column or self._guessed(cells)
        if not self.column:
            return np.full(len(cells), UNDATED)
        times = parse_numbers(cells, self.column)
        if np.isinf(times).any():
            raise UserError(
                f'"{self.name}" holds "{text_of(cells[int(np.isinf(times).argmax())])}", which is '
                "not like its other dates or numbers. Correct it, give --date-format, or name "
                "the column with --subgroup instead."
            )
        return np.where(np.isnan(times), UNDATED, np.floor(times))

    def starts(self, times: np.ndarray, step: int | None = None) -> np.ndarray:
        step, known = self.step if step is None else step, times != UNDATED
        values = np.where(known, times, 0).astype(np.int64)
        unit = self._unit(step)
        if not unit:
            values -= values % 10**step
        elif unit == "week":
            values -= (values + 3) % 7  # from Monday
        elif unit != "day":
            months = values.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
            months -= months % {"month": 1, "quarter": 3, "year": 12}[unit]
            values = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        return np.where(known, values, UNDATED)

    def count(self, times: np.ndarray, step: int | None = None) -> int:
        return len(np.unique(self.starts(times[times != UNDATED], step)))

    @property
    def can_widen(self) -> bool:
        return not self.unit and self._unit(self.step) != WIDENING[-1] and self.step < 18

    def make_room(self, times: np.ndarray) -> None:
        while self.can_widen and self.count(times) > MOST_PERIODS:
            self.step += 1
        if self.count(times) > MOST_ASKED_FOR:
            raise UserError(f'"{self.name}" has over {MOST_ASKED_FOR} periods. Widen --period.')

    def label(self, start: float) -> str:
        unit = self._unit(self.step)
        if not unit:
            ends = dict.fromkeys([start, start + 10**self.step - 1])
            return "–".join(number_text(float(end)) for end in ends)
        day = str(np.datetime64(int(start), "D"))
        quarter = f"{day[:4]}-Q{(int(day[5:7]) + 2) // 3}"
        return {"month": day[:7], "quarter": quarter, "year": day[:4]}.get(unit, day)

    def _unit(self, step: int) -> str | None:
        return (self.unit or WIDENING[step]) if self.column and self.column.date_format else None

    def _guessed(self, cells: pl.Series) -> Column | None:
        texts = sorted({*map(text_of, as_text(cells).drop_nulls().unique())} - {""})
        if not texts:
            return None
        plain = [
            t for t in texts if not PACKED_DATE.fullmatch(t) and parse_number(t, ".") is not None
        ]
        form = self.date_format
        if not form and 2 * len(plain) <= len(texts):
            problems = Problems(params_of({"prepare.data": "-", "prepare.target": "-"}).prepare)
            form = date_format(self.name, texts[:: 1 + len(texts) // MOST_TRIED], problems)
            if problems.lines:
                raise UserError(f'{problems.lines[0]} Or say which, as in --date-format "{form}".')
        if self.unit and not form:
            raise UserError(f'--period needs dates, which "{self.name}" does not hold.')
        return Column(self.name, "number", date_format=form)
