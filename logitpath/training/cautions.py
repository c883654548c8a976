"""What makes the coefficients of a finished fit less sure than they look."""

import numpy as np

from logitpath.blocks import Blocks
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.terms.kinds.linear import Linear
from logitpath.training.procedure import Learnt

EVENTS_PER_TERM = 10
# A line rests on (Σd²)² / Σd⁴ rows in effect, for distances d from the mean. Skewed but sound
# columns stay above a 150th of the rows, and a handful are enough in any table.
SHARE_BEHIND_A_LINE, ENOUGH_ROWS, ONE_ROW = 1 / 150, 5, 1.3


def log_cautions(learnt: Learnt, schema: Schema, rows: Blocks[Rows], record: Record) -> None:
    """`rows` are those that were fitted."""
    model = learnt.model
    events = rows.sum(Rows.class_cases, len(schema.classes), schema.weight_kind)
    terms = np.count_nonzero(model.coef.any(axis=0))
    is_shrunk = learnt.choice or (model.basis.shrinkage and learnt.settings.penalized)
    fewest = _fewest(events, model.family.name == "ordinal")
    if events[fewest].sum() < EVENTS_PER_TERM * terms and not is_shrunk:
        rarest = {"events": events[fewest].sum(), "label": "/".join(schema.classes[fewest])}
        record.warn("few_events", **rarest, terms=int(terms), needed=EVENTS_PER_TERM)

    lines = {t.label: t for t in model.terms if isinstance(t, Linear) and t.slope and t.std[0]}
    columns = [column for column in schema.numbers if column.name in lines]
    if columns and not schema.sparse:
        mean, std = np.array([(lines[c.name].mean[0], lines[c.name].std[0]) for c in columns]).T
        squares, fourths = rows.sum(_powers, schema, schema.positions(columns), mean, std)
        needed = np.clip(events.sum() * SHARE_BEHIND_A_LINE, ONE_ROW, ENOUGH_ROWS)
        if len(few := np.flatnonzero(squares**2 < needed * fourths)):
            record.warn("few_rows_decide", columns=[columns[at].name for at in few])


def _fewest(events: np.ndarray, ordered: bool) -> slice:
    """The rarest class. Ordered ones share their slopes, so the smaller side of the evenest cut."""
    if not ordered:
        return slice(events.argmin(), events.argmin() + 1)
    excess = events.cumsum()[:-1] - events.sum() / 2
    cut = int(np.abs(excess).argmin())
    return slice(cut + 1) if excess[cut] <= 0 else slice(cut + 1, None)


def _powers(
    rows: Rows, schema: Schema, at: list[int], mean: np.ndarray, std: np.ndarray
) -> np.ndarray:
    squares = rows.numbers.take(at, axis=1)
    squares -= mean
    squares /= std
    squares *= squares
    np.fmax(squares, 0, out=squares)  # for gaps
    cases = rows.cases(schema.weight_kind)
    return np.array([cases @ squares, cases @ np.square(squares, out=squares)])
