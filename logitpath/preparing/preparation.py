"""From the user's table to typed rows with their side and fold: the prepare stage's work.

Every step is a pass over blocks that sends back sums, or a label and a few keys for each row.
"""

import hashlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from logitpath.cluster.engine import choose_engine, open_blocks
from logitpath.errors import UserError
from logitpath.layout import PREPARED
from logitpath.params.settings import Prepare
from logitpath.pipeline.steps import maker_of, steps
from logitpath.preparing.checks.run import check_rows
from logitpath.preparing.features import choose_features
from logitpath.preparing.guessing.columns import read_table
from logitpath.preparing.keys import restating, rows_of
from logitpath.preparing.overview import headline, log_prepared
from logitpath.preparing.placing import place_rows
from logitpath.preparing.roles import SINGLE, named_columns, respelt
from logitpath.reading.options import Reading
from logitpath.reading.sources import Sources, find_sources
from logitpath.reading.unpack import table_files
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema


def prepare_files(
    settings: Prepare, record: Record, folder: Path = PREPARED, piece_bytes: int | None = None
) -> Schema:
    """Prepare the table at `settings.data`, and leave it in `folder` for `Prepared.load`."""
    root, folder = Path(settings.data).expanduser(), folder.resolve()
    if root.resolve().is_relative_to(folder):
        raise UserError(f"{settings.data} is in a folder that each run empties. Move it elsewhere.")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    reading = Reading(
        settings.encoding, settings.separator, settings.header, settings.sheet, settings.skip_rows
    )
    expected = [name for names in named_columns(settings).values() for name in names]
    with TemporaryDirectory(dir=folder) as name:  # here, since Dask's workers must reach it
        sources = find_sources(root, reading, expected, settings.engine, Path(name), piece_bytes)
        engine = choose_engine(settings.engine, sum(piece.size for piece in sources.pieces))
        if engine != "memory" and settings.engine == "auto":
            record.note("on_dask")
        prepared = prepare(settings, sources, record, Path(name) if engine == "dask" else None)
        prepared.save(folder)
    record.facts["data_hash"] = data_hash(table_files(root.absolute()), engine)
    record.facts["made_by"] = maker_of(root, steps())
    record.headline = headline(record)
    return prepared.schema


def data_hash(files: list[Path], engine: str = "memory") -> str:
    hashes = open_blocks(files, engine).collect(_file_hash)
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def prepare(
    settings: Prepare, sources: Sources, record: Record, dask_folder: Path | None = None
) -> Prepared:
    """In memory, with no files; or on Dask, given a folder that outlasts the use of the rows."""
    engine = "dask" if dask_folder else "memory"
    settings = respelt(settings, sources.names)
    for code, values in sources.notes.items():
        record.note(code, **values)
    table, cells = read_table(settings, sources, open_blocks(sources.pieces, engine), record)
    placed, placements = place_rows(settings, table, cells, record)
    handed = [p.parked(dask_folder, i) if dask_folder else p for i, p in enumerate(placements)]
    rows = cells.map(rows_of, table, handed)
    restated = restating(table, cells) if settings.trials else []
    del cells, placements, handed  # their memory is needed

    columns, spare, rows, spread = choose_features(table, rows, placed, restated, record)
    schema = Schema(
        columns,
        table.labels.name,
        placed.classes.names,
        **{role: getattr(settings, role) for role in SINGLE},
        folds=placed.folds,
        has_test=placed.test_cases > 0,
        sparse=table.sparse_width > 0,
        labels=placed.labels,
        spare=spare,
        weight_kind=placed.weight_kind,
        encoding=sources.encoding,
    )
    check_rows(settings, schema, rows, spread, placed, record)
    record.facts |= {"data": settings.data, "data_hash": "", "engine": engine}
    log_prepared(record, schema, table, placed)
    return Prepared(schema, rows, engine)
