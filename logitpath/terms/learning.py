"""Give each column its kind of term, and learn the terms from training rows."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column, spelt_as_in
from logitpath.errors import UserError, nearest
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
from logitpath.terms.term import Term


def learn_basis(schema: Schema, rows: Blocks[Rows], settings: Scale) -> Basis:
    by_kind: dict[str, list[Column]] = defaultdict(list)
    offsets = [column for column in schema.columns if column.name == schema.offset]
    for column in (column for column in schema.columns if column not in offsets):
        by_kind[_kind(column, settings)].append(column)
    terms = [
        term
        for name, kind in KINDS.items()
        if name in by_kind
        for term in kind.learn(by_kind[name], schema, rows, settings)
    ]
    alone = {term.label: term for term in terms}
    pairs = {frozenset(both): both for both in (spelt_as_in(alone, p) for p in settings.pairs)}
    terms += [Pair.of(alone[first], alone[second]) for first, second in pairs.values()]
    terms.sort(key=lambda term: term.sparse)
    _measure([term for term in terms if not term.mean], schema, rows)
    offset = Linear.learn(offsets, schema, rows, settings)[0] if offsets else None
    return Basis(schema.columns, terms, offset)


def _kind(column: Column, settings: Scale) -> str:
    own = settings.of(column.name)
    usual = "levels" if column.kind == "category" else "spline" if "knots" in own else "linear"
    return own.get("shape", usual)


def _measure(terms: list[Term], schema: Schema, rows: Blocks[Rows]) -> None:
    """Fill in the mean and the standard deviation of each design column."""
    for term in terms:
        term.mean = [0.0] * len(term.names())
    basis = Basis(schema.columns, terms)
    if len(basis.mean):
        found = rows.sum(_design_moments, basis)
        mean = np.concatenate([each.mean for each in found]).tolist()
        std = np.concatenate([np.sqrt(each.squares / each.known) for each in found]).tolist()
        for term, (start, end) in zip(terms, pairwise(basis.starts), strict=True):
            term.mean, term.std = mean[start:end], std[start:end]


def _design_moments(rows: Rows, basis: Basis) -> tuple[Moments, ...]:
    return tuple(moments(part, rows.weight) for part in basis.design(rows) if part is not None)


def _check(settings: Scale, schema: Schema) -> None:
    columns = {column.name: column for column in schema.columns if column.name != schema.offset}
    named = {"terms": list(settings.terms), "pairs": [name for p in settings.pairs for name in p]}
    for key, names in named.items():
        for name in spelt_as_in(columns, names):
            if name not in columns:
                raise UserError(
                    f'scale.{key} names "{name}", which is not among the features.'
                    + nearest(name, columns)
                )
            if key == "terms" and columns[name].kind == "category" and settings.of(name):
                raise UserError(
                    f'scale.terms shapes numbers, but "{name}" is a category. Take it out, or '
                    "give it the type number in prepare.columns."
                )
    if schema.sparse and (
        settings.pairs or any(_kind(c, settings) != "linear" for c in columns.values())
    ):
        raise UserError("A LIBSVM file's columns can only be linear. Save it as CSV or Parquet.")


def scale(prepared: Prepared, params: Params, record: Record) -> Basis:
    """The scale stage's work."""
    _check(params.scale, prepared.schema)
    basis = learn_basis(prepared.schema, prepared.training(), params.scale)
    order, scales = basis.order, basis.penalties(params.scale.method == "standard")
    record.log_metrics({"terms": len(order)})
    names = [basis.names[at] for at in order]
    record.log_table("scaling", {"term": names, "mean": basis.mean[order], "scale": scales[order]})
    return basis
