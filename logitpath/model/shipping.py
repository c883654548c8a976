"""From a model of all the prepared columns to the one that is handed on."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.model.model import SCORE, Model, Part
from logitpath.model.spreads import score_spread, training_spreads
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema


def shipped(model: Model, schema: Schema, training: Blocks[Rows], threshold: float | None) -> Model:
    """Without the terms that got no weight, or any level that its terms do not name."""
    place = {column.name: at for at, column in enumerate(schema.columns)}
    parts = [part for part in model.parts() if part.coef.any()]
    if offset := model.basis.offset:
        parts.append(Part(offset, np.ones((1, 1)), np.array(offset.mean)))
    parts.sort(key=lambda part: (len(part.term.columns), place[part.term.columns[0]]))
    named: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for node in part.term.effect(part.coef[0].tolist(), 0.0).parts():
            if node.op == "level":
                named[node.data[0]].update(node.data[1])
    needed = {name for part in parts for name in part.term.columns}
    columns = [_with_only(c, named[c.name]) for c in schema.columns if c.name in needed]
    spreads = {SCORE: score_spread(model, training)} | training_spreads(columns, schema, training)
    model = model.with_parts(columns, parts)
    kept = ("encoding", "weight_kind", "trials", "group", "time")
    facts = {name: getattr(schema, name) for name in kept}
    return replace(model, threshold=threshold, spreads=spreads, **facts)


def _with_only(column: Column, levels: set[str]) -> Column:
    if not column.levels:
        return column
    aliases = {text: level for text, level in column.aliases.items() if level in levels}
    return replace(column, levels=[n for n in column.levels if n in levels], aliases=aliases)
