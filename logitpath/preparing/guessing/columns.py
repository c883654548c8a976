"""Read the table and settle what each column is: as the user says, the file says, or it looks."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING, Column
from logitpath.columns.forms import EXPORTED_GAPS, NUMBER_GAPS
from logitpath.errors import UserError
from logitpath.limits import MAX_LEVELS, MAX_SUBGROUPS
from logitpath.params.settings import Prepare
from logitpath.preparing.guessing import kinds, typed
from logitpath.preparing.guessing.cells import Cells
from logitpath.preparing.guessing.dates import date_format, reads_most
from logitpath.preparing.guessing.levels import spelt_twice
from logitpath.preparing.guessing.problems import Problems, cure
from logitpath.preparing.guessing.stops import with_stray_stops
from logitpath.preparing.guessing.survey import Survey, survey
from logitpath.preparing.guessing.told import Told
from logitpath.preparing.labels import check_countable, check_target
from logitpath.preparing.personal import identifying
from logitpath.preparing.roles import SINGLE, Roles, find_roles, named_columns
from logitpath.preparing.usable import DATE, useless_text
from logitpath.reading.libsvm import LABEL
from logitpath.reading.pieces import Source
from logitpath.reading.sources import Sources
from logitpath.record import Record

SET, DATED = "as the settings say", "most cells are dates or times"
FEW_TIMES = 60  # So few dates or times, in no known form, may be the levels of a category.


@dataclass
class Table:
    """Columns go by their position in it, and are kept in that order."""

    names: list[str]
    roles: Roles
    labels: Column
    rows_by_piece: np.ndarray  # with or without a label
    sparse_width: int  # 0 unless the table is LIBSVM
    numbers: dict[int, Column] = field(default_factory=dict)
    categories: dict[int, Column] = field(default_factory=dict)
    codes: dict[int, dict[str, int]] = field(default_factory=dict)  # of each word; the target's too
    left_out: dict[int, str] = field(default_factory=dict)  # why, for what could be features
    why: dict[int, str] = field(default_factory=dict)  # each column has its type


def read_table(
    settings: Prepare, sources: Sources, pieces: Blocks[Source], record: Record
) -> tuple[Table, Blocks[Cells]]:
    if sources.sparse:
        return _read_libsvm(settings, pieces)
    names, told = sources.names, Told(settings, sources.declared)
    roles = find_roles(settings, names)
    coded = told.coded()
    as_words = {index for index, name in enumerate(names) if name in coded} | roles.categorical
    found, cells = survey(settings, pieces, roles.target, as_words, sources.separator)
    if footers := int(found.footers.sum()):
        record.note("footer_rows", rows=footers)
    table = _with_target(told, found, names, roles)
    return table, _Guess(table, told, found, Problems(settings)).settle(cells, record)


def _read_libsvm(settings: Prepare, pieces: Blocks[Source]) -> tuple[Table, Blocks[Cells]]:
    """Column j of the matrix is named j, and the label, whatever the user calls it, comes first."""
    for key, named in named_columns(settings).items():
        if key in (*SINGLE, "categorical", "columns") and set(named) - {settings.target}:
            raise UserError(f"prepare.{key} cannot be used with a LIBSVM file; save it as CSV.")
    found, cells = survey(settings, pieces, 0, {0}, None)
    names = [LABEL, *map(str, range(found.sparse_widths.max()))]
    plain = replace(settings, target=LABEL, categorical=(), reference={}, columns={})
    table = _with_target(Told(settings, {}), found, names, find_roles(plain, names))
    table.numbers = {i: Column(name, "number") for i, name in enumerate(names) if i}
    return table, cells


def _with_target(told: Told, found: Survey, names: list[str], roles: Roles) -> Table:
    words = found.words[roles.target]
    check_countable(told.settings, len(words))
    labels, codes = told.category(told.settings.target, words, found, label=True)
    check_target(told.settings, labels, words.total())
    labels.name = names[roles.target]
    table = Table(names, roles, labels, found.rows, int(found.sparse_widths.max()))
    table.codes[roles.target], table.why[roles.target] = codes, "the target"
    return table


@dataclass
class _Guess:
    """Enters each column among the table's numbers or categories, or leaves it out."""

    table: Table
    told: Told
    found: Survey
    problems: Problems

    def settle(self, cells: Blocks[Cells], record: Record) -> Blocks[Cells]:
        table, words, roles = self.table, self.found.words, self.table.roles
        texts = [index for index in words if index != roles.target and not self._settled(index)]
        worded = table.numbers
        plain = [index for index in range(len(table.names)) if index not in words]
        table.why |= dict.fromkeys(plain, "every cell is a number or a gap")
        numbers = {i: self.told.number(table.names[i], self.found.decimal) for i in plain}
        table.numbers = dict(sorted((numbers | worded).items()))
        self.found.exported |= any(w.lower() in EXPORTED_GAPS for i in worded for w in words[i])
        for index in texts:
            try:
                self._settle_text(index)
            except UserError as error:
                self.problems.lines.append(str(error))
        if worded:
            cells = cells.map(typed.with_numbers, worded).kept()
            self._find_strays(cells, worded)
        self.problems.stop_if_any()

        noted = defaultdict(list)
        for index in filter(roles.candidates.__contains__, texts):
            noted[kinds.NOTES.get(table.why[index], "")].append(table.names[index])
            codes = table.codes.get(index, {})
            if any(codes[a] == codes[b] for a, b, *_ in spelt_twice(codes)):
                noted["cases_merged"].append(table.names[index])
        for index in sorted(table.codes.keys() & {roles.target, *roles.candidates}):
            if with_stray_stops(table.codes[index], self.told.gaps(table.names[index])):
                noted["stops_merged"].append(table.names[index])
        for code in filter(None, noted):
            record.note(code, columns=noted[code])
        free = roles.candidates - roles.measured.keys()
        untold = {i: c for i, c in table.numbers.items() if i in free and self.told.lacks_codes(c)}
        for name, counts in typed.find_gap_codes(cells, untold).items():
            record.note("gap_codes", column=name, codes=list(counts), cells=counts.total())
        return cells

    def _settled(self, index: int) -> bool:
        """Whether a column of words is anything but text."""
        table, roles, name = self.table, self.table.roles, self.table.names[index]
        words, asked = self.found.words[index], self.told.of(name, "type")
        needed = index in roles.measured
        if not needed and index not in roles.insisted and (reason := identifying(name, words)):
            return self._leave_out(index, reason, "its name or its cells identify")
        if not needed and (index in roles.categorical or (not asked and self.told.levels(name))):
            table.why[index] = SET if index in roles.categorical else "as the file says"
            return False
        sample = kinds.sample_of(words, {*NUMBER_GAPS, *self.told.gaps(name)})
        settled = (asked != "number" and self._dates(index, sample)) or self._numbers(index, sample)
        table.why[index] = SET if asked else table.why[index]
        return settled

    def _leave_out(self, index: int, reason: str, why: str) -> bool:
        if index in self.table.roles.candidates:
            self.table.left_out[index] = reason
        self.table.why[index] = why
        return True

    def _dates(self, index: int, sample: Counter[str]) -> bool:
        table, name, form = self.table, self.table.names[index], self.told.settings.date_format
        asked = self.told.of(name, "type") == "date"
        wanted = index in table.roles.measured or index in table.roles.insisted
        if not (form and reads_most(form, sample)):
            if not (asked or kinds.are_dates(sample)):
                return False
            # A date that is not used is never read, so it can stop nothing.
            form = date_format(name, sample, self.problems if wanted else None)
        if not (form or asked or index in table.roles.measured or len(sample) > FEW_TIMES):
            return False
        if not wanted:
            return self._leave_out(index, DATE, DATED)
        if form:
            table.numbers[index] = replace(self.told.number(name, "."), date_format=form)
        else:
            self.problems.lines.append(
                f'Column "{name}" holds dates or times, such as "{self._example(index)}", in a '
                "form that is not known. Set prepare.date_format, or list it in prepare.drop."
            )
        table.why[index] = DATED
        return True

    def _numbers(self, index: int, sample: Counter[str]) -> bool:
        table, name = self.table, self.table.names[index]
        mark, doubtful = self.found.mark_of(sample)
        reason = kinds.why_text(sample, mark, "." in self.found.marks)
        table.why[index] = reason or "its cells are numbers"
        if (key := table.roles.measured.get(index)) and reason in (kinds.NO_NUMBER, kinds.UNITS):
            self.problems.lines.append(
                f'prepare.{key} needs {"dates or " * (key == "time")}numbers, but "{name}" holds '
                f'text such as "{self._example(index)}". Convert it, or choose another column.'
            )
            return True
        numeric = not reason or self.told.of(name, "type") == "number"
        if not key and not (numeric and index in table.roles.candidates):
            return False
        table.numbers[index] = self.told.number(name, mark)
        if doubtful:
            line = f'Column "{name}" holds numbers like {doubtful}: decimals, or thousands?'
            meanings = {".": "one and a half is 1.500", ",": "one and a half is 1,500"}
            self.problems.add_choice(line, "decimal", meanings)
        return True

    def _example(self, index: int) -> str:
        return max(self.found.words[index])[:60]

    def _settle_text(self, index: int) -> None:
        table, name, words = self.table, self.table.names[index], self.found.words[index]
        used = index in table.roles.candidates
        if used and index not in table.roles.insisted and (reason := useless_text(words)):
            table.left_out[index] = reason
        elif used and len(words) > MAX_LEVELS:
            raise UserError(
                f'Column "{name}" has over {MAX_LEVELS:,} levels, which is the limit. Merge some '
                f"of them or {cure(drop=[*self.told.settings.drop, name])}"
            )
        elif used or len(words) <= 2 * MAX_SUBGROUPS:
            column, table.codes[index] = self.told.category(name, words, self.found)
            table.categories[index] = column

    def _find_strays(self, cells: Blocks[Cells], worded: dict[int, Column]) -> None:
        table, target = self.table, self.table.roles.target
        labels = {target: table.codes[target]}
        classes = len(table.labels.levels) - (MISSING in table.labels.levels)
        strays = cells.sum(typed.strays_of, list(worded), labels, classes)
        for index, (rows, words) in sorted(strays.items()):
            needed = index in table.roles.measured
            self.problems.add_strays(worded[index], rows[0], sorted(set(words)), needed)
