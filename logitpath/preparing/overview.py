"""What the prepare stage logs of the table: counts, classes and each column's use."""

import numpy as np

from logitpath.columns.column import Column
from logitpath.preparing.guessing.columns import Table
from logitpath.preparing.placing import Placed
from logitpath.preparing.roles import SINGLE
from logitpath.preparing.usable import DATE
from logitpath.record import Record
from logitpath.rows.schema import Schema
from logitpath.wording import catalogue, in_words


def headline(record: Record) -> str:
    """What is predicted from what, given the stage's record."""
    facts, metrics = record.facts, record.metrics
    classes = facts["classes"]
    code = f"event_by_{facts['classes_why']}" if len(classes) == 2 else "several_classes"
    values = {"classes": classes, "baseline": classes[0], "event": classes[1]}
    return (
        f'Predicting "{facts["target"]}" from {metrics["columns"]:,} column(s) of '
        f"{metrics['rows']:,} rows (engine: {facts['engine']}). "
        + in_words({"code": code, "values": values})
    )


def _kind(column: Column | None, left_out: str | None) -> str:
    if left_out == DATE or (column and column.date_format):
        return "date"
    return column.kind if column else "text"


def log_prepared(record: Record, schema: Schema, table: Table, placed: Placed) -> None:
    classes, rows = schema.classes, int(placed.class_cases.sum())
    shares = placed.class_weights / placed.class_weights.sum()
    record.log_metrics(
        {
            "rows": rows,
            "train_rows": rows - placed.test_cases,
            "test_rows": placed.test_cases,
            "columns": len(schema.columns),
            "classes": len(classes),
            "rarest_class_share": shares.min(),
            "positive_share": shares[1] if len(classes) == 2 else np.nan,
        }
    )
    record.facts |= {
        "split_hash": placed.split_hash,
        "target": schema.target,
        "classes": classes,
        "positive": classes[1] if len(classes) == 2 else None,
        "classes_why": placed.classes.why,  # what chose the event, or the baseline of more than two
        "weight_kind": schema.weight_kind,
        "class_counts": dict(zip(classes, placed.class_cases.tolist(), strict=True)),
        "split": "time" if schema.time else "group" if schema.group else "stratified",
        "folds": schema.folds,
    }
    record.log_table("classes", {"class": classes, "rows": placed.class_cases, "share": shares})

    roles, words = table.roles, catalogue("en")
    used_as = {
        index: f"left out: {words['reason_' + why]}" for index, why in table.left_out.items()
    }
    used_as |= {getattr(roles, role): role for role in ("target", *SINGLE)}
    features = {column.name for column in schema.columns} - {schema.offset}
    typed = table.numbers | table.categories | {roles.target: table.labels}
    columns = [typed.get(index) for index in range(len(table.names))]
    record.log_table(
        "columns",
        {
            "column": table.names,
            "kind": [_kind(c, table.left_out.get(index)) for index, c in enumerate(columns)],
            "why": [table.why.get(index) for index in range(len(columns))],
            "levels": [len(c.levels) if c and c.levels else None for c in columns],
            "use": [
                "feature" if name in features else used_as.get(index, "not chosen")
                for index, name in enumerate(table.names)
            ],
        },
    )
