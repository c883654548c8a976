"""What deserves a look before the model is trusted. No check here changes the model."""

from dataclasses import replace
from itertools import islice

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING
from logitpath.params.settings import Prepare
from logitpath.preparing.checks.leaks import find_leaks
from logitpath.preparing.checks.repeats import identical_indicators, near_duplicates
from logitpath.preparing.checks.twins import copied_rows
from logitpath.preparing.guessing.levels import spelt_twice
from logitpath.preparing.placing import Placed
from logitpath.preparing.usable import RARE_ROWS, Extent
from logitpath.preparing.weights import COUNTS
from logitpath.record import Record
from logitpath.rows.block import Rows, scrambled
from logitpath.rows.schema import Schema

SAMPLED_ROWS = 40_000  # over all classes; a rare class is not thinned
SHOWN = 10
MOST_CODES = 9


def check_rows(
    settings: Prepare,
    schema: Schema,
    rows: Blocks[Rows],
    spread: Extent,
    placed: Placed,
    record: Record,
) -> None:
    counted, cases = schema.weight_kind == COUNTS, placed.class_cases
    kept_shares = cases.sum() / placed.table_rows * SAMPLED_ROWS / len(cases) / cases
    thinned = kept_shares.min() < 1
    sample = rows.map(_as_cases, kept_shares, counted).kept()

    leaks = find_leaks(schema, rows, sample, spread)
    for column, code in islice(leaks.items(), SHOWN):
        record.warn(code, column=column)
    if len(leaks) > SHOWN:
        record.warn("leak_in_more", columns=list(leaks)[SHOWN:])
    if not counted and (copies := copied_rows(rows, schema.has_test, placed.table_rows)):
        record.warn("copied_rows", **copies._asdict())

    pairs = near_duplicates(schema, sample)
    if pairs:
        firsts, seconds = map(list, zip(*pairs, strict=True))
        record.warn("near_duplicates", columns=seconds, others=firsts)
    alike = identical_indicators(schema, sample)
    if alike and thinned:
        alike = identical_indicators(schema, rows)
    told = set(pairs)
    for marks in islice((m for m in alike if (m[0][0], m[1][0]) not in told), SHOWN):
        if all(level == MISSING for _, level in marks):
            record.warn("identical_gaps", columns=[column for column, _ in marks])
        else:
            record.warn("identical_levels", levels=[f"{name}={level}" for name, level in marks])

    if names := [column.name for column in schema.categories if spelt_twice(column.levels)]:
        record.warn("levels_differ_in_case", columns=names)
    if rare := [name for name, n in zip(schema.classes, cases, strict=True) if n < RARE_ROWS]:
        record.warn("rare_classes", classes=rare, target=schema.target, fewest=RARE_ROWS)
    typed = {name for name, own in settings.columns.items() if own.get("type")} | {schema.offset}
    if names := [name for name in _maybe_codes(schema, sample, spread) if name not in typed]:
        record.note("codes_as_slope", columns=names)


def _as_cases(rows: Rows, kept_shares: np.ndarray, counted: bool) -> Rows:
    """A sample of the rows, each weighing as many cases as were observed in it."""
    rows = rows.where(scrambled(np.asarray(rows.position)) / 2.0**64 < kept_shares[rows.label])
    return rows if counted else replace(rows, weight=np.ones(len(rows)))


def _maybe_codes(schema: Schema, sample: Blocks[Rows], spread: Extent) -> list[str]:
    """Number columns of a few whole values from 1. With just two, a slope is as good as levels."""
    few = np.flatnonzero((spread.low == 1) & (spread.high >= 3) & (spread.high <= MOST_CODES))
    if schema.sparse or not len(few):
        return []
    numbers = schema.numbers
    return [numbers[index].name for index in few[sample.sum(_fractions, few) == 0]]


def _fractions(rows: Rows, columns: np.ndarray) -> np.ndarray:
    return (rows.numbers[:, columns] % 1 > 0).sum(axis=0)
