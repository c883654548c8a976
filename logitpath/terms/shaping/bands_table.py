"""Each band's rows, event rate, weight of evidence and share of the information value."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import OTHER
from logitpath.columns.values import shown
from logitpath.errors import UserError
from logitpath.files import Table
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.bands import Bands, Groups
from logitpath.terms.kinds.bins import Bins
from logitpath.terms.kinds.shape import Shape
from logitpath.terms.shaping.merging import LEAST_SHARE
from logitpath.terms.tallies import class_counts
from logitpath.terms.term import Term

HALF_A_CASE = 0.5  # stands in for none, whose logarithm is infinite


def log_bands(basis: Basis, schema: Schema, rows: Blocks[Rows], record: Record) -> None:
    """And stop if the user's cuts leave a band empty: it would quietly score as the first."""
    by_column: dict[str, Term] = {}
    stated: set[str] = set()
    for term in basis.terms:
        if isinstance(term, Bins):
            by_column[term.label] = Bands(term.columns, [], [], term.cuts, term.codes, term.gaps)
            stated |= {*term.range_names()}
        elif isinstance(term, Shape) and type(term.of) in (Bands, Groups):
            by_column[term.label] = term.of
    if terms := [by_column[c.name] for c in schema.columns if c.name in by_column]:
        counts = class_counts(terms, schema, rows)
        for term, own in zip(terms, counts, strict=True):
            for name in (n for n, c in zip(term.names(), own, strict=False) if not c.any()):
                if name in stated:
                    raise UserError(f"No training row has {name}. Change its cuts in scale.terms.")
        record.log_table("bands", _table(terms, counts, schema))
    if single := [term.label for term in terms if len(term.names()) == 1]:
        record.note("single_band", columns=single, share=LEAST_SHARE)


def weights_of_evidence(events: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each band's, and its part of the information value."""
    yes, no = (np.where(n > 0, n, HALF_A_CASE) / (n.sum() or 1) for n in (events, others))
    evidence = np.log(yes / no)
    return evidence, (yes - no) * evidence


def _table(terms: list[Term], by_term: Sequence[np.ndarray], schema: Schema) -> Table:
    """With several classes, each in turn is the event."""
    columns, classes, lines = {c.name: c for c in schema.columns}, schema.classes, []
    for term, counts in zip(terms, by_term, strict=True):
        names = term.names()
        if isinstance(term, Bands):
            names = term.range_names(partial(shown, columns[term.label])) + term.gap_names()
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
