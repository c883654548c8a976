"""Give each column its kind of term, and learn the terms from training rows."""

from collections import defaultdict

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.params.settings import Params, Scale
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema
from logitpath.terms.basis import Basis
from logitpath.terms.kinds import KINDS
from logitpath.terms.linear import Linear


def learn_basis(schema: Schema, rows: Blocks[Rows], settings: Scale) -> Basis:
    by_kind: dict[str, list[Column]] = defaultdict(list)
    offsets = [column for column in schema.columns if column.name == schema.offset]
    for column in (column for column in schema.columns if column not in offsets):
        by_kind["levels" if column.kind == "category" else "linear"].append(column)
    terms = [
        term
        for name, kind in KINDS.items()
        if name in by_kind
        for term in kind.learn(by_kind[name], schema, rows, settings)
    ]
    offset = Linear.learn(offsets, schema, rows, settings)[0] if offsets else None
    return Basis(schema.columns, sorted(terms, key=lambda term: term.sparse), offset)


def scale(prepared: Prepared, params: Params, record: Record) -> Basis:
    """The scale stage's work."""
    basis = learn_basis(prepared.schema, prepared.training(), params.scale)
    order, scales = basis.order, basis.penalties(params.scale.method == "standard")
    record.log_metrics({"terms": len(order)})
    names = [basis.names[at] for at in order]
    record.log_table("scaling", {"term": names, "mean": basis.mean[order], "scale": scales[order]})
    return basis
