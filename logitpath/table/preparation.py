"""From the user's table to typed rows with their side and fold: the prepare stage's work.

Every step is a pass over blocks that sends back sums, or a label and a few keys for each row.
"""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logitpath.blocks import Blocks
from logitpath.engine import choose_engine, open_blocks
from logitpath.errors import UserError, listed
from logitpath.layout import PREPARED
from logitpath.params.settings import Prepare
from logitpath.record import Record
from logitpath.table.checks import warnings_for
from logitpath.table.columns import Table, read_table
from logitpath.table.limits import MAX_SUBGROUPS
from logitpath.table.placing import Placed, place_rows
from logitpath.table.prepared import Prepared, part_path
from logitpath.table.rows import Rows
from logitpath.table.schema import MISSING, Schema
from logitpath.table.sources import file_hash, find_sources
from logitpath.table.typed import rows_of
from logitpath.table.usable import CONSTANT, EMPTY, Extent, summarise, useless_numbers


class Selection(NamedTuple):
    """Positions in a block's numbers and codes."""

    numbers: np.ndarray
    categories: np.ndarray
    spare_numbers: np.ndarray
    spare_categories: np.ndarray


def prepare(
    settings: Prepare, record: Record, folder: Path = PREPARED, piece_bytes: int | None = None
) -> Prepared:
    folder = folder.resolve()
    if Path(settings.data).resolve().is_relative_to(folder):
        raise UserError(f"{settings.data} is in a folder that each run empties. Move it elsewhere.")
    shutil.rmtree(folder, ignore_errors=True)
    scratch = folder / "scratch"  # here, since Dask's workers must reach it
    scratch.mkdir(parents=True)
    try:
        prepared = _prepare(settings, record, folder, scratch, piece_bytes)
    finally:
        shutil.rmtree(scratch)
    prepared.save()
    return prepared


def _prepare(
    settings: Prepare, record: Record, folder: Path, scratch: Path, piece_bytes: int | None
) -> Prepared:
    sources = find_sources(settings, scratch, piece_bytes)
    for note in sources.notes:
        record.note(note)
    engine = choose_engine(settings.engine, sources.unpacked_bytes)
    if engine != "memory" and settings.engine == "auto":
        record.note("The table is too large for this machine's free memory, so it runs on Dask.")

    table = read_table(settings, sources, open_blocks(sources.pieces, engine), record)
    placed = place_rows(settings, table, scratch, record)
    offsets = np.cumsum(table.rows_by_piece) - table.rows_by_piece
    parts = table.cells.map(rows_of, table.types, scratch, offsets, table.sparse_width)
    del table.cells  # their memory is needed

    selection, spread, level_counts = _select(table, parts.map(_rows), placed, record)
    schema = _schema(settings, table, placed, selection)
    parts = parts.map(_selected, selection)
    counts = placed.class_counts, placed.training_weights
    for warning in warnings_for(schema, parts.map(_rows), spread, level_counts, *counts):
        record.warn(warning)
    parts.collect(_save, folder)

    hashes = open_blocks(sources.files, engine).collect(file_hash)
    whole = hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
    record.facts |= {"data": settings.data, "data_hash": whole, "engine": engine}
    _log(record, schema, table, placed)
    return Prepared(folder, schema, len(sources.pieces), engine)


def _select(
    table: Table, rows: Blocks[Rows], placed: Placed, record: Record
) -> tuple[Selection, Extent, list[np.ndarray]]:
    """The features and the spare columns; and the features' extents and level counts."""
    numbers, categories, roles = table.types.numbers, table.types.categories, table.roles
    spread, level_counts = summarise(rows, list(categories.values()))
    count, sparse = placed.class_counts.sum(), table.sparse_width > 0
    useless = useless_numbers(rows, list(numbers.values()), spread, count, sparse)
    reasons = {index: useless[place] for place, index in enumerate(numbers) if place in useless}
    for (index, column), counts in zip(categories.items(), level_counts, strict=True):
        if np.count_nonzero(counts) == 1:
            reasons[index] = EMPTY if column.levels[counts.argmax()] == MISSING else CONSTANT
    optional = roles.candidates - roles.insisted
    table.left_out |= {index: reason for index, reason in reasons.items() if index in optional}
    features = roles.candidates - table.left_out.keys()
    if sparse:  # indices usually start at 1
        table.left_out.pop(1, None)

    for reason in sorted(set(table.left_out.values())):
        names = [table.names[i] for i, why in sorted(table.left_out.items()) if why == reason]
        record.note(f"Left out as {reason}: {listed(names)}. prepare.features overrides that.")
    if not features:
        raise UserError(
            "No column is left to predict from. See prepare.features and prepare.drop, and "
            "whether the file needs prepare.separator."
        )

    is_number, is_category = (np.isin(list(kind), list(features)) for kind in (numbers, categories))
    others = np.flatnonzero(~is_number & (not sparse))
    few_levels = np.array(
        [len(column.levels) <= MAX_SUBGROUPS for column in categories.values()], bool
    )
    selection = Selection(
        np.flatnonzero(is_number),
        np.flatnonzero(is_category),
        others[rows.sum(_has_many_values, others) == 0] if len(others) else others,
        np.flatnonzero(~is_category & few_levels),
    )
    return selection, spread.of(selection.numbers), [level_counts[i] for i in selection.categories]


def _schema(settings: Prepare, table: Table, placed: Placed, selection: Selection) -> Schema:
    kinds = [list(table.types.numbers.items()), list(table.types.categories.items())] * 2
    chosen = [[kind[i] for i in places] for kind, places in zip(kinds, selection, strict=True)]
    return Schema(
        [column for _, column in sorted(chosen[0] + chosen[1])],
        table.names[table.roles.target],
        placed.classes,
        settings.weight,
        settings.group,
        settings.time,
        placed.folds,
        has_test=placed.test_rows > 0,
        sparse=table.sparse_width > 0,
        labels=replace(table.labels, name=table.names[table.roles.target]),
        spare=[column for _, column in chosen[2] + chosen[3]],
    )


def _rows(part: tuple[int, Rows]) -> Rows:
    return part[1]


def _has_many_values(rows: Rows, columns: np.ndarray) -> np.ndarray:
    ordered = np.sort(rows.numbers[:, columns], axis=0)
    return ((np.diff(ordered, axis=0) > 0).sum(axis=0) >= MAX_SUBGROUPS).astype(int)


def _selected(part: tuple[int, Rows], selection: Selection) -> tuple[int, Rows]:
    def columns(array: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        if len(chosen) == array.shape[1]:
            return array
        return array.take(chosen, axis=1) if isinstance(array, np.ndarray) else array[:, chosen]

    number, rows = part
    numbers, codes, *spare = map(columns, [rows.numbers, rows.codes] * 2, selection)
    kept = np.hstack(spare, dtype=float) if any(array.shape[1] for array in spare) else None
    return number, replace(rows, numbers=numbers, codes=codes, spare=kept)


def _save(part: tuple[int, Rows], folder: Path) -> None:
    part[1].save(part_path(folder, part[0]))


def _log(record: Record, schema: Schema, table: Table, placed: Placed) -> None:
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
