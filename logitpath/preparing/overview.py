"""What the prepare stage logs of the table: counts, classes and each column's use."""

import numpy as np

from logitpath.preparing.guessing.columns import Table
from logitpath.preparing.placing import Placed
from logitpath.record import Record
from logitpath.rows.schema import Schema


def log_prepared(record: Record, schema: Schema, table: Table, placed: Placed) -> None:
    classes, rows = schema.classes, int(placed.class_counts.sum())
    shares = placed.class_weights / placed.class_weights.sum()
    record.log_metrics(
        {
            "rows": rows,
            "train_rows": rows - placed.test_rows,
            "test_rows": placed.test_rows,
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
        "class_counts": dict(zip(classes, placed.class_counts.tolist(), strict=True)),
        "split": "time" if schema.time else "group" if schema.group else "stratified",
        "folds": schema.folds,
    }
    record.log_table("classes", {"class": classes, "rows": placed.class_counts, "share": shares})

    roles = table.roles
    used_as = {index: f"left out: {reason}" for index, reason in table.left_out.items()}
    used_as |= {getattr(roles, role): role for role in ("target", "weight", "group", "time")}
    features = {column.name for column in schema.columns}
    typed = table.types.numbers | table.types.categories | {roles.target: table.labels}
    columns = [typed.get(index) for index in range(len(table.names))]
    record.log_table(
        "columns",
        {
            "column": table.names,
            "kind": ["text" if not c else "date" if c.date_format else c.kind for c in columns],
            "levels": [len(c.levels) if c and c.levels else None for c in columns],
            "use": [
                "feature" if name in features else used_as.get(index, "not chosen")
                for index, name in enumerate(table.names)
            ],
        },
    )
