"""From the user's table to typed rows with their side and fold: the prepare stage's work.

Every step is a pass over blocks that sends back sums, or a label and a few keys for each row.
"""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from logitpath.cluster.engine import choose_engine, open_blocks
from logitpath.errors import UserError
from logitpath.layout import PREPARED
from logitpath.params.settings import Prepare
from logitpath.preparing.checks.run import warnings_for
from logitpath.preparing.features import Selection, choose_features, only_selected
from logitpath.preparing.guessing.columns import Table, read_table
from logitpath.preparing.keys import rows_of
from logitpath.preparing.overview import log_prepared
from logitpath.preparing.placing import Placed, place_rows
from logitpath.preparing.roles import named_columns, respelt
from logitpath.reading.read import Reading
from logitpath.reading.sources import file_hash, find_sources
from logitpath.record import Record
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared, part_path
from logitpath.rows.schema import Schema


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
    root = Path(settings.data).expanduser()
    reading = Reading(settings.encoding, settings.separator, settings.header, settings.sheet)
    expected = [name for names in named_columns(settings).values() for name in names]
    sources = find_sources(root, reading, expected, settings.engine, scratch, piece_bytes)
    settings = respelt(settings, sources.names)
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

    selection, spread, level_counts = choose_features(table, parts.map(_rows), placed, record)
    schema = _schema(settings, table, placed, selection)
    parts = parts.map(only_selected, selection)
    for warning in warnings_for(schema, parts.map(_rows), spread, level_counts, placed):
        record.warn(warning)
    parts.collect(_save, folder)

    hashes = open_blocks(sources.files, engine).collect(file_hash)
    whole = hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
    record.facts |= {"data": settings.data, "data_hash": whole, "engine": engine}
    log_prepared(record, schema, table, placed)
    return Prepared(folder, schema, len(sources.pieces), engine)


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


def _save(part: tuple[int, Rows], folder: Path) -> None:
    part[1].save(part_path(folder, part[0]))
