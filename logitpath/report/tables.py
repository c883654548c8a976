"""Ways to look at a tidy table."""

from typing import Any

import numpy as np

from logitpath.files import Table

Row = dict[str, Any]


def rows_of(table: Table | None) -> list[Row]:
    if table is None:
        return []
    columns = [c.tolist() if isinstance(c, np.ndarray) else c for c in table.values()]
    return [dict(zip(table, cells, strict=True)) for cells in zip(*columns, strict=True)]


def grouped(rows: list[Row], key: str) -> dict[str, list[Row]]:
    """In order of first appearance. Rows that lack the key are under a blank."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.get(key, ""), []).append(row)
    return groups


def split_by(table: Table, *keys: str) -> dict[Any, dict[str, np.ndarray]]:
    """The table's parts, as arrays, in order of first appearance. Several keys make a tuple."""
    if not table:
        return {}
    labels = table[keys[0]] if len(keys) == 1 else zip(*(table[key] for key in keys), strict=True)
    members: dict[Any, list[int]] = {}
    for index, label in enumerate(labels):
        members.setdefault(label, []).append(index)
    columns = {name: np.asarray(cells) for name, cells in table.items() if name not in keys}
    return {
        label: {name: cells[chosen] for name, cells in columns.items()}
        for label, chosen in members.items()
    }


def outwards(row: Row) -> Row:
    """An interval that ends a hair below 1 is shown as ending at 1, and not at 0.999997."""
    ends = (name for name in row if name.endswith("_high"))
    return row | {name: 1.0 for name in ends if 0.9995 < row[name] < 1}
