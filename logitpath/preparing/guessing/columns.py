"""Read the table and settle what each column is."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.columns.forms import PADDING
from logitpath.errors import UserError, listed
from logitpath.limits import MAX_LEVELS, MAX_SUBGROUPS
from logitpath.params.settings import Prepare
from logitpath.preparing.guessing.cells import Cells, Wanted, read_cells
from logitpath.preparing.guessing.kinds import Evidence
from logitpath.preparing.guessing.levels import category, named_level, spelt_twice
from logitpath.preparing.guessing.survey import sizes, tally, vocabulary
from logitpath.preparing.guessing.typed import Types
from logitpath.preparing.labels import label_column
from logitpath.preparing.personal import identifying
from logitpath.preparing.roles import SINGLE, Roles, find_roles
from logitpath.preparing.usable import useless_text
from logitpath.reading.libsvm import LABEL
from logitpath.reading.pieces import Source
from logitpath.reading.sources import Sources
from logitpath.record import Record


@dataclass
class Table:
    cells: Blocks[Cells]
    names: list[str]
    roles: Roles
    labels: Column
    types: Types
    left_out: dict[int, str]  # why, for columns that could have been features
    rows_by_piece: np.ndarray  # with or without a label
    sparse_width: int  # 0 unless the table is LIBSVM


def read_table(
    settings: Prepare, sources: Sources, pieces: Blocks[Source], record: Record
) -> Table:
    if sources.sparse:
        return _read_libsvm(settings, pieces)
    names = sources.names
    roles = find_roles(settings, names)
    cells, evidence, words = _survey(settings, sources, pieces, roles)
    rows, footers, _ = np.array(cells.collect(sizes)).T
    if footers.any():
        record.note(f"Left out {footers.sum()} row(s) of totals or notes below the table.")

    target = roles.target
    decimal = evidence.decimal_of(target) or "."
    labels, codes = label_column(settings, words[target], decimal, evidence.missing)
    table = Table(cells, names, roles, labels, Types(codes={target: codes}), {}, rows, 0)
    for index in range(len(names)):
        if index != target:
            _settle(table, index, settings, evidence, words.get(index))

    if dates := [
        c.name for i, c in table.types.numbers.items() if c.date_format and i in roles.insisted
    ]:
        record.note(f"Read {listed(dates)} as dates, counted in days since 1970.")
    padded = [
        c.name
        for i, c in table.types.categories.items()
        if evidence.numeric[i] and i in roles.candidates - roles.categorical
    ]
    if padded:
        record.note(f"Read {listed(padded)} as codes, not numbers, because of their leading zeros.")
    caseless = (i for i, c in table.types.categories.items() if c.spelling == "caseless")
    if merged := [names[i] for i in caseless if spelt_twice(words[i])]:
        record.note(f"Levels of {listed(merged)} that differ only in case are taken as one.")
    return table


def _gaps(settings: Prepare) -> list[str]:
    return [text.strip(PADDING).lower() for text in settings.missing]


def _survey(
    settings: Prepare, sources: Sources, pieces: Blocks[Source], roles: Roles
) -> tuple[Blocks[Cells], Evidence, dict[int, Counter[str]]]:
    """The cells, what they look like, and the words of each column that is not plainly numbers."""
    coded = (
        roles.categorical | {roles.target} | ({roles.group} if roles.group is not None else set())
    )
    # A format such as %Y%m%d makes dates of what looks like numbers.
    digits_only = (
        bool(settings.date_format) and str(settings.date_format).replace("%", "").isalpha()
    )
    trust_points = settings.decimal != "," and not digits_only
    wanted = Wanted(sources.names, roles.target, coded, trust_points, _gaps(settings))
    while True:
        cells = pieces.map(read_cells, wanted).kept()
        counts = cells.sum(tally, len(wanted.names))
        evidence = Evidence(
            counts, sources.separator, settings.decimal, settings.date_format, wanted.missing
        )
        # One piece may have only numbers in a column where another has words.
        worded = coded | set(np.flatnonzero(~evidence.certain).tolist())
        doubted = wanted.trust_points and evidence.doubts_points
        if not doubted and not counts.plain[list(worded)].any():
            break
        wanted = wanted._replace(as_words=worded, trust_points=wanted.trust_points and not doubted)
        del cells
    if digits_only:
        worded |= set(np.flatnonzero(counts.plain == 0).tolist())
    return cells, evidence, cells.sum(vocabulary, sorted(worded)).of


def _settle(
    table: Table, index: int, settings: Prepare, evidence: Evidence, words: Counter[str] | None
) -> None:
    """Enter the column among the table's numbers or categories, or leave it out."""
    name, roles, types = table.names[index], table.roles, table.types
    needed = index in roles.measured
    used = needed or index in roles.candidates
    if words is None:
        if used or evidence.decimal_of(index):
            types.numbers[index] = evidence.number(index, name)
        return
    if not needed and index not in roles.insisted and (reason := identifying(name, words)):
        table.left_out |= {index: reason} if used else {}
        return
    if needed or (used and index not in roles.categorical):
        column = evidence.measure(index, name, words)
        if needed and column is None:
            if evidence.tally.either[index] < evidence.tally.filled[index] / 2:
                key = roles.measured[index]
                raise UserError(
                    f'prepare.{key} needs {"dates or " * (key == "time")}numbers, but "{name}" '
                    f'holds text such as "{words.most_common(1)[0][0][:60]}". Convert it, or '
                    "choose another column."
                )
            column = evidence.number(index, name)
        if column:
            types.numbers[index] = column
            return

    if not used and len(words) > 2 * MAX_SUBGROUPS:
        return
    if used and index not in roles.insisted and (reason := useless_text(words)):
        table.left_out[index] = reason
        return
    if len(words) > MAX_LEVELS:
        raise UserError(
            f'Column "{name}" has over {MAX_LEVELS:,} levels, which is the limit. Merge some of '
            "them, or list it in prepare.drop."
        )
    decimal = evidence.decimal_of(index) or "."
    column, types.codes[index] = category(
        name, words, decimal, evidence.missing, exported=evidence.exports_gaps, label=False
    )
    if name in settings.reference:
        column.reference = named_level(column, settings.reference[name], "reference")
    types.categories[index] = column


def _read_libsvm(settings: Prepare, pieces: Blocks[Source]) -> Table:
    """Column j of the matrix is named j, and the label, whatever the user calls it, comes first."""
    for key in (*SINGLE, "categorical"):
        if set(np.atleast_1d(getattr(settings, key) or ()).tolist()) - {settings.target}:
            raise UserError(f"prepare.{key} cannot be used with a LIBSVM file; save it as CSV.")
    wanted = Wanted([LABEL], 0, frozenset({0}), True, _gaps(settings))
    cells = pieces.map(read_cells, wanted).kept()
    rows, _, widths = np.array(cells.collect(sizes)).T
    names = [str(index) for index in range(widths.max())]
    words = cells.sum(vocabulary, [0]).of[0]
    labels, codes = label_column(settings, words, ".", _gaps(settings))
    numbers = {index + 1: Column(name, "number") for index, name in enumerate(names)}
    names = [LABEL, *names]
    roles = find_roles(replace(settings, target=LABEL, categorical=(), reference={}), names)
    return Table(
        cells, names, roles, labels, Types(numbers, {}, {0: codes}), {}, rows, len(numbers)
    )
