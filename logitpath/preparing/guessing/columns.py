"""Read the table and settle what each column is: as the user says, the file says, or it looks."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING, Column
from logitpath.columns.forms import EXPORTED_GAPS, NUMBER_GAPS
from logitpath.columns.inputs import code_reader
from logitpath.columns.values import parse_number, text_of
from logitpath.errors import UserError
from logitpath.limits import MAX_LEVELS, MAX_SUBGROUPS
from logitpath.params.settings import Prepare
from logitpath.preparing.guessing import kinds, levels, typed
from logitpath.preparing.guessing.cells import Cells
from logitpath.preparing.guessing.dates import date_format, reads_most
from logitpath.preparing.guessing.problems import Problems, cure
from logitpath.preparing.guessing.survey import Survey, survey
from logitpath.preparing.labels import check_target
from logitpath.preparing.personal import identifying
from logitpath.preparing.roles import SINGLE, Roles, find_roles
from logitpath.preparing.usable import DATE, useless_text
from logitpath.reading.libsvm import LABEL
from logitpath.reading.pieces import Declared, Source
from logitpath.reading.sources import Sources
from logitpath.record import Record


@dataclass
class Table:
    cells: Blocks[Cells]
    names: list[str]
    roles: Roles
    labels: Column
    rows_by_piece: np.ndarray  # with or without a label
    sparse_width: int  # 0 unless the table is LIBSVM
    types: typed.Types = field(default_factory=typed.Types)
    left_out: dict[int, str] = field(default_factory=dict)  # why, for what could be features
    why: dict[int, str] = field(default_factory=dict)  # each column has its type


def read_table(
    settings: Prepare, sources: Sources, pieces: Blocks[Source], record: Record
) -> Table:
    if sources.sparse:
        return _read_libsvm(settings, pieces, record)
    roles = find_roles(settings, sources.names)
    spelt = {name for name, own in settings.columns.items() if own.get("type") == "date"}
    spelt |= {name for name, declared in sources.declared.items() if declared.levels}
    spelt |= {settings.target, settings.group or settings.target}
    coded = {i for i, name in enumerate(sources.names) if name in spelt or i in roles.categorical}
    found = survey(settings, pieces, roles.target, coded, sources.separator)
    if found.footers:
        record.note("footer_rows", rows=found.footers)
    guess = _Guess(settings, sources.names, sources.declared, roles, found, record)
    guess.settle_all()
    return guess.table


def _read_libsvm(settings: Prepare, pieces: Blocks[Source], record: Record) -> Table:
    """Column j of the matrix is named j, and the label, whatever the user calls it, comes first."""
    for key in (*SINGLE, "categorical", "columns"):
        named = getattr(settings, key) or ()
        if ({named} if isinstance(named, str) else set(named)) - {settings.target}:
            raise UserError(f"prepare.{key} cannot be used with a LIBSVM file; save it as CSV.")
    found = survey(settings, pieces, 0, {0}, None)
    names = [str(index) for index in range(found.sparse_width)]
    plain = replace(settings, target=LABEL, categorical=(), reference={}, columns={})
    roles = find_roles(plain, [LABEL, *names])
    table = _Guess(settings, [settings.target], {}, roles, found, record).table
    table.names = [LABEL, *names]
    table.types.numbers = {index + 1: Column(name, "number") for index, name in enumerate(names)}
    return table


class _Guess:
    def __init__(
        self,
        settings: Prepare,
        names: list[str],
        declared: dict[str, Declared],
        roles: Roles,
        found: Survey,
        record: Record,
    ) -> None:
        self.settings, self.declared, self.found, self.record = settings, declared, found, record
        self.problems = Problems(settings)
        self.said = defaultdict[str, list[str]](list)  # the columns that each note names
        types, target = typed.Types(), roles.target
        labels = self._category(names[target], found.words[target], label=True)
        check_target(settings, labels, found.words[target].total())
        types.codes[target] = _codes(labels, found.words[target])
        self.table = Table(found.cells, names, roles, labels, found.rows, found.sparse_width, types)
        self.table.why[target] = "the target"

    def settle_all(self) -> None:
        table, words = self.table, self.found.words
        texts = [i for i in range(len(table.names)) if i != table.roles.target and self._is_text(i)]
        worded = {i: column for i, column in table.types.numbers.items() if i in words}
        self.found.exported |= any(w.lower() in EXPORTED_GAPS for i in worded for w in words[i])
        for index in texts:
            try:
                self._settle_text(index)
            except UserError as error:
                self.problems.lines.append(str(error))
        if worded:
            table.cells = table.cells.map(typed.with_numbers, worded).kept()
            labels = {table.roles.target: table.types.codes[table.roles.target]}
            classes = len(table.labels.levels) - (MISSING in table.labels.levels)
            strays = table.cells.sum(typed.strays_of, list(worded), labels, classes)
            for index, (rows, stray) in sorted(strays.items()):
                needed = index in table.roles.measured
                self.problems.add_strays(worded[index], rows[0], sorted(set(stray)), needed)
        self.problems.stop_if_any()
        self._find_gap_codes()
        for code, names in self.said.items():
            self.record.note(code, columns=names)

    def _own(self, name: str) -> dict[str, Any]:
        return self.settings.columns.get(name, {})

    def _gaps(self, name: str) -> list[str]:
        own = self._own(name).get("missing", ())
        return [text_of(text).lower() for text in (*self.settings.missing, *own)]

    def _label(self, name: str) -> str | None:
        return self._own(name).get("label") or self.declared.get(name, Declared()).label or None

    def _is_text(self, index: int) -> bool:
        """If not, enter the column among the numbers, or leave it out."""
        table, roles, name = self.table, self.table.roles, self.table.names[index]
        words, own = self.found.words.get(index), self._own(name)
        column = Column(name, "number", missing=self._gaps(name), label=self._label(name))
        column.step, column.decimal = own.get("step"), self.found.decimal
        if words is None:
            table.types.numbers[index], table.why[index] = column, "every cell is a number or a gap"
            return False
        asked, needed = own.get("type"), index in roles.measured
        wanted = needed or index in roles.insisted
        if not wanted and (reason := identifying(name, words)):
            table.left_out |= {index: reason} if index in roles.candidates else {}
            table.why[index] = "its name or its cells identify"
            return False
        if not needed and index in roles.categorical:
            table.why[index] = "as the settings say"
            return True
        if not (asked or needed) and self.declared.get(name, Declared()).levels:
            table.why[index] = "as the file says"
            return True

        sample = kinds.sample_of(words, {*NUMBER_GAPS, *column.missing})
        chosen = self.settings.date_format
        as_set = bool(chosen and asked != "number" and reads_most(chosen, sample))
        if as_set or asked == "date" or (not asked and kinds.are_dates(sample)):
            problems = self.problems if wanted else Problems(self.settings)
            column.date_format = chosen if as_set else date_format(name, sample, problems)
            table.why[index] = "as the settings say" if asked else "most cells are dates or times"
            if column.date_format and wanted:
                table.types.numbers[index], column.decimal = column, "."
                return False
            if column.date_format or asked or needed or len(sample) > 3 * kinds.FEW_VALUES:
                if not wanted:
                    table.left_out |= {index: DATE} if index in roles.candidates else {}
                else:
                    self.problems.lines.append(
                        f'Column "{name}" holds dates or times, such as "{max(words)[:60]}"'
                        ", in a form that is not known. Set prepare.date_format, or list it in "
                        "prepare.drop or prepare.categorical."
                    )
                return False

        mark, doubtful = self.found.mark_of(sample)
        reason = kinds.why_text(sample, mark, "." in self.found.marks)
        table.why[index] = "as the settings say" if asked else reason or "its cells are numbers"
        if needed and reason in (kinds.NO_NUMBER, kinds.UNITS):
            key = roles.measured[index]
            self.problems.lines.append(
                f'prepare.{key} needs {"dates or " * (key == "time")}numbers, but "{name}" holds '
                f'text such as "{max(words)[:60]}". Convert it, or choose another column.'
            )
        elif needed or asked or (not reason and index in roles.candidates):
            table.types.numbers[index], column.decimal = column, mark
            if doubtful:
                line = f'Column "{name}" holds numbers like {doubtful}: decimals, or thousands?'
                meanings = {
                    ".": "1,234 is a thousand and more",
                    ",": "1.234 is a thousand and more",
                }
                self.problems.add_choice(line, "decimal", meanings)
        else:
            return True
        return False

    def _settle_text(self, index: int) -> None:
        table, name, words = self.table, self.table.names[index], self.found.words[index]
        used = index in table.roles.candidates
        if used and table.why[index] in kinds.NOTES:
            self.said[kinds.NOTES[table.why[index]]].append(name)
        if not used and len(words) > 2 * MAX_SUBGROUPS:
            return
        if used and index not in table.roles.insisted and (reason := useless_text(words)):
            table.left_out[index] = reason
            return
        if len(words) > MAX_LEVELS:
            raise UserError(
                f'Column "{name}" has over {MAX_LEVELS:,} levels, which is the limit. Merge some '
                f"of them or {cure(drop=[*self.settings.drop, name])}"
            )
        table.types.categories[index] = column = self._category(name, words, label=False)
        table.types.codes[index] = codes = _codes(column, words)
        if name in self.settings.reference:
            column.reference = levels.named_level(
                column, self.settings.reference[name], "reference"
            )
        if used and any(codes[a] == codes[b] for a, b, *_ in levels.spelt_twice(words)):
            self.said["cases_merged"].append(name)

    def _category(self, name: str, words: Counter[str], label: bool) -> Column:
        mark, gaps, exported = self.found.decimal, self._gaps(name), self.found.exported
        column = levels.category(name, words, mark, gaps, exported=exported, label=label)
        column.label = self._label(name)
        if order := self._own(name).get("levels"):
            if others := levels.put_in_order(column, order):
                for level in order:  # With some left over, one that no row has is likely mistyped.
                    levels.named_level(column, level, "columns")
            column.reference, column.ordered = column.levels[0], not others
        elif (declared := self.declared.get(name)) and declared.levels:
            natural = column.levels
            levels.put_in_order(column, declared.levels)
            column.ordered = declared.ordered or (column.ordered and natural == column.levels)
        return column

    def _find_gap_codes(self) -> None:
        table, columns = self.table, {}
        for index, column in table.types.numbers.items():
            # A list of words alone says nothing of the numbers.
            own = self._own(column.name).get("missing")
            told = own is not None and (
                not own or any(parse_number(t, ".") is not None for t in own)
            )
            if index in table.roles.candidates and not (
                told or column.date_format or index in table.roles.measured
            ):
                columns[index] = column
        for name, counts in typed.find_gap_codes(table.cells, columns).items():
            self.record.note("gap_codes", column=name, codes=list(counts), cells=counts.total())


def _codes(column: Column, words: Counter[str]) -> dict[str, int]:
    return dict(zip(words, map(code_reader(column), words), strict=True))
