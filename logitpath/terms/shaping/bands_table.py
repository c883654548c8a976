"""Each band's rows, event rate, weight of evidence and share of the information value."""

from functools import partial

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import OTHER, Column
from logitpath.columns.values import number_text
from logitpath.files import Table
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.bands import Bands, Groups
from logitpath.terms.kinds.bins import Bins
from logitpath.terms.kinds.shape import Shape
from logitpath.terms.tallies import class_counts
from logitpath.terms.term import Term

HALF_A_CASE = 0.5  # stands in for none, whose logarithm is infinite


def log_bands(basis: Basis, schema: Schema, rows: Blocks[Rows], record: Record) -> None:
    terms = [term.of if isinstance(term, Shape) else term for term in basis.terms]
    terms = [
        Bands(t.columns, [], [], t.cuts, t.codes, t.gaps) if isinstance(t, Bins) else t
        for t in terms
    ]
    place = {column.name: at for at, column in enumerate(schema.columns)}
    if banded := [term for term in terms if type(term) in (Bands, Groups)]:
        banded.sort(key=lambda term: place[term.label])
        record.log_table("bands", _table(banded, schema, rows))


def weights_of_evidence(events: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each band's, and its part of the information value."""
    yes, no = (np.where(n > 0, n, HALF_A_CASE) / (n.sum() or 1) for n in (events, others))
    evidence = np.log(yes / no)
    return evidence, (yes - no) * evidence


def _table(terms: list[Term], schema: Schema, rows: Blocks[Rows]) -> Table:
    """With several classes, each in turn is the event."""
    columns, classes, lines = {c.name: c for c in schema.columns}, schema.classes, []
    for term, counts in zip(terms, class_counts(terms, schema, rows), strict=True):
        names = term.names()
        if isinstance(term, Bands):
            names = term.range_names(partial(_shown, columns[term.label])) + term.gap_names()
        used = np.flatnonzero(sizes := counts.sum(axis=1))
        names = [[*names, f"{term.label}={OTHER}"][at] for at in used]
        for label in range(len(classes) == 2, len(classes)):
            events, size = counts[used, label], sizes[used]
            evidence, information = weights_of_evidence(events, size - events)
            part = {"class": [classes[label]] * len(used)} if len(classes) > 2 else {}
            lines.append(
                {"column": [term.label] * len(used), **part, "band": names, "rows": size}
                | {"share": size / size.sum(), "events": events, "event_rate": events / size}
                | {"weight_of_evidence": evidence, "information_value": information}
            )
    return {name: [value for line in lines for value in line[name]] for name in lines[0]}


def _shown(column: Column, cut: float) -> str:
    if column.date_format:
        return str(np.datetime64(round(cut * 86_400), "s")).removesuffix("T00:00:00")
    return number_text(cut)
