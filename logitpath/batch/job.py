"""Score a whole table: as one stream in this process, or piece by piece on Dask's workers."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from logitpath.batch.added_columns import AddedColumns
from logitpath.batch.drift_report import report
from logitpath.batch.output import CsvWriter, destination, scratch_folder
from logitpath.batch.parsing import with_progress
from logitpath.batch.seen import Seen
from logitpath.cluster.engine import open_blocks
from logitpath.errors import UserError
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Source
from logitpath.reading.sources import find_sources, read_batches


@dataclass(frozen=True)
class Job:
    """Each way of running it returns what the user should be told."""

    added: AddedColumns
    reading: Reading
    rejects: Path | None
    extrapolate: bool

    def streamed(self, path: Path | None, out: Path | None) -> list[str]:
        """None is standard input or output."""
        batches = read_batches(path or sys.stdin.buffer, self.reading, self.added.model.columns)
        with self._rejects() as rejects, destination(out) as file:
            writer, seen = self._writer(file, out), Seen()
            for batch in with_progress(batches, "Scoring"):
                for frame, found in self.added.to(batch):
                    self._settle(seen := seen + found, rejects)
                    writer.write(frame)
        return self._remarks(seen, rejects)

    def on_dask(self, path: Path, out: Path) -> list[str]:
        """`out` becomes a folder of CSV files, whose names keep the order of the rows."""
        if out.suffix or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
            raise UserError(f"Dask writes a new folder of CSV files, which {out} cannot be.")
        with self._rejects() as rejects, scratch_folder(out.resolve()) as scratch:
            (parts := scratch / "parts").mkdir()
            sources = find_sources(path, self.reading, self.added.model.columns, "dask", scratch)
            seen = open_blocks(sources.pieces, "dask").sum(self._score_piece, parts)
            self._settle(seen, rejects)
            parts.replace(out.resolve())
        return self._remarks(seen, rejects)

    def _score_piece(self, source: Source, folder: Path) -> Seen:
        seen, part = Seen(), folder / f"part-{source.number:06}.csv"
        batch = source.read()
        try:
            with part.open("wb") as file:
                writer = self._writer(file, part)
                for scored, found in self.added.to(batch):
                    writer.write(scored)
                    seen += found
        except UserError as error:
            raise UserError(f"{source.file}{error}") from None
        return seen

    def _settle(self, seen: Seen, rejects: CsvWriter | None) -> None:
        if not (self.extrapolate or self.added.drift):
            seen.check_units(self.added.model)
        while rejects and seen.rejects:
            rejects.write(seen.rejects.pop(0))

    def _remarks(self, seen: Seen, rejects: CsvWriter | None) -> list[str]:
        remarks = list(seen.remarks(self.added.model))
        if rejects and rejects.rows:
            remarks.append(f"Rows that could not be read are in {self.rejects}: {rejects.rows:,}.")
        if self.added.drift and seen.rows:
            remarks += report(self.added.model, seen.rows, seen.observed)
        return remarks

    @contextmanager
    def _rejects(self) -> Iterator[CsvWriter | None]:
        with destination(self.rejects) if self.rejects else nullcontext() as file:
            yield CsvWriter(file, self.rejects, ()) if file else None

    def _writer(self, file: BinaryIO, out: Path | None) -> CsvWriter:
        return CsvWriter(file, out, [column.name for column in self.added.model.numbers])
