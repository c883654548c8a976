"""What deserves a look before the model is trusted. No check here changes the model."""

import numpy as np

from logitpath.blocks import Blocks
from logitpath.errors import listed
from logitpath.preparing.checks.leaks import find_leaks
from logitpath.preparing.checks.repeats import (
    MOST_FINGERPRINTS,
    near_duplicates,
    repeated_rows,
    scrambled,
)
from logitpath.preparing.guessing.levels import spelt_twice
from logitpath.preparing.placing import Placed
from logitpath.preparing.usable import Extent
from logitpath.rows.block import Rows
from logitpath.rows.moments import Moments, moments
from logitpath.rows.schema import Schema

RARE_ROWS = 5  # of a class
SAMPLED_ROWS = 40_000  # over all classes; a rare class is not thinned
EVENTS_PER_TERM = 10
SHOWN = 10


def warnings_for(
    schema: Schema,
    rows: Blocks[Rows],
    spread: Extent,
    level_counts: list[np.ndarray],
    placed: Placed,
) -> list[str]:
    class_counts = placed.class_counts
    copies = class_counts.sum() / placed.table_rows  # of each row, in a table of counts
    kept_shares = copies * SAMPLED_ROWS / len(class_counts) / class_counts
    sample = rows if kept_shares.min() >= 1 else rows.map(_thinned, kept_shares).kept()
    leaks = find_leaks(schema, rows, sample, sample.sum(_moments), spread)
    if len(leaks) > SHOWN:
        leaks[SHOWN:] = [f"{len(leaks) - SHOWN:,} more columns nearly give the answer away."]
    found = [
        *leaks,
        _repeated_rows(schema, rows, spread, placed.table_rows) if copies == 1 else None,
        _near_duplicates(near_duplicates(schema, sample)),
        _spellings(schema),
        _rare_classes(schema, class_counts),
        _few_events(schema, spread, level_counts, placed.training_weights),
    ]
    return [warning for warning in found if warning]


def _thinned(rows: Rows, kept_shares: np.ndarray) -> Rows:
    return rows.where(scrambled(np.asarray(rows.position)) / 2.0**64 < kept_shares[rows.label])


def _moments(rows: Rows) -> Moments:
    return moments(rows.numbers, np.ones(len(rows)))


def _repeated_rows(schema: Schema, rows: Blocks[Rows], spread: Extent, count: int) -> str | None:
    whole = (spread.low % 1 == 0) & (spread.high % 1 == 0) & (spread.high - spread.low != 1)
    values = np.where(
        whole, spread.high - spread.low + 1, np.where(spread.high - spread.low == 1, 2, count)
    )
    possible = np.log([*np.nan_to_num(values, nan=1), *(len(c.levels) for c in schema.categories)])
    if possible.sum() < np.log(10 * count):  # so few different rows can exist that some must recur
        return None
    repeated, evaluated = repeated_rows(rows, schema.has_test, count)
    if not repeated:
        return None
    kind = "test" if schema.has_test else "held-out"
    kind = f"sampled {kind}" if count > MOST_FINGERPRINTS else kind
    return (
        f"{repeated:,} of the {evaluated:,} {kind} rows are repeated among the rows trained on. If "
        "they are duplicates the scores are too good: remove them, or set prepare.group."
    )


def _near_duplicates(pairs: list[tuple[str, str]]) -> str | None:
    if not pairs:
        return None
    shown = "; ".join(f'"{first}" and "{second}"' for first, second in pairs[:SHOWN])
    more = f"; and {len(pairs) - SHOWN:,} more pairs" if len(pairs) > SHOWN else ""
    return (
        f"These columns nearly duplicate each other: {shown}{more}. Their coefficients cannot be "
        "read apart; prepare.drop can take one of each pair."
    )


def _spellings(schema: Schema) -> str | None:
    names = [column.name for column in schema.categories if spelt_twice(column.levels)]
    if not names:
        return None
    return (
        f"Some levels of {listed(names)} differ only in upper and lower case, and are kept apart."
    )


def _rare_classes(schema: Schema, class_counts: np.ndarray) -> str | None:
    rare = [name for name, n in zip(schema.classes, class_counts, strict=True) if n < RARE_ROWS]
    if not rare:
        return None
    return (
        f'Fewer than {RARE_ROWS} rows of "{schema.target}" are {listed(rare)}, too few to learn '
        "from. If that is a typing mistake, correct it or add it to prepare.missing."
    )


def _few_events(
    schema: Schema, spread: Extent, level_counts: list[np.ndarray], events: np.ndarray
) -> str | None:
    terms = len(spread.gaps) + np.count_nonzero(spread.gaps)
    terms += sum(np.count_nonzero(counts) - 1 for counts in level_counts)
    if events.min() >= EVENTS_PER_TERM * terms:
        return None
    return (
        f'Few events per term: {events.min():,.0f} training rows are "'
        f'{schema.classes[events.argmin()]}", for about {terms:,} terms. Below {EVENTS_PER_TERM} '
        "a term the coefficients are unsteady, so keep a penalty or use fewer columns."
    )
