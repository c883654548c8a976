"""Give each column its kind of term, and learn the terms from training rows."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from logitpath.blocks import Blocks
from logitpath.params.settings import Params, Scale
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.moments import Moments, moments
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.kinds.pair import Pair
from logitpath.terms.kinds.table import KINDS
from logitpath.terms.requests import check_shapes, columns_by_kind, is_learning, stated_pairs


def learn_basis(
    schema: Schema, rows: Blocks[Rows], settings: Scale, ordered: bool = False
) -> Basis:
    """`ordered`, of the classes, matters only to the shapes that are learnt from them."""
    by_kind = columns_by_kind(schema, settings)
    terms = [
        term
        for name, kind in KINDS.items()
        if name in by_kind
        for term in kind.learn(by_kind[name], schema, rows, settings)
    ]
    alone, pairs = {term.label: term for term in terms}, stated_pairs(settings, schema)
    terms += [Pair.of(alone[a], alone[b]) for a, b in pairs if a in alone and b in alone]
    offsets = [column for column in schema.columns if column.name == schema.offset]
    offset = Linear.learn(offsets, schema, rows, settings)[0] if offsets else None
    basis = _measured(Basis(schema.columns, terms, offset), rows)
    if not is_learning(by_kind, settings):
        return basis
    from logitpath.terms.shaping.shapes import with_shapes  # It imports SciPy.

    return _measured(with_shapes(basis, schema, rows, settings, ordered), rows)


def _measured(basis: Basis, rows: Blocks[Rows]) -> Basis:
    """With the mean and the standard deviation of each design column, and sparse terms last."""
    basis = replace(basis, terms=sorted(basis.terms, key=lambda term: term.sparse))
    new = Basis(basis.columns, [term for term in basis.terms if not term.mean])
    for term in new.terms:
        term.mean = [0.0] * len(term.names())
    if len(new.mean):
        found = rows.sum(_design_moments, new)
        mean = np.concatenate([each.mean for each in found]).tolist()
        std = np.concatenate([np.sqrt(each.squares / each.known) for each in found]).tolist()
        for term, (start, end) in zip(new.terms, pairwise(new.starts), strict=True):
            term.mean, term.std = mean[start:end], std[start:end]
    return basis


def _design_moments(rows: Rows, basis: Basis) -> tuple[Moments, ...]:
    return tuple(moments(part, rows.weight) for part in basis.design(rows) if part is not None)


def scale(prepared: Prepared, params: Params, record: Record) -> Basis:
    """The scale stage's work."""
    check_shapes(params.scale, prepared.schema)
    basis = learn_basis(prepared.schema, prepared.training(), params.scale)
    order, scales = basis.order, basis.penalties(params.scale.method == "standard")
    record.log_metrics({"terms": len(order)})
    names = [basis.names[at] for at in order]
    record.log_table("scaling", {"term": names, "mean": basis.mean[order], "scale": scales[order]})
    return basis
