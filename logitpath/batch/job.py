"""Score a whole table: as one stream in this process, or piece by piece on Dask's workers."""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from logitpath.batch.output import CsvWriter, destination
from logitpath.batch.scorer import Scorer, Seen
from logitpath.cluster.engine import open_blocks
from logitpath.errors import UserError
from logitpath.model.model import Model
from logitpath.progress import progress
from logitpath.reading.pieces import Source
from logitpath.reading.read import Batch, Reading, read_batches
from logitpath.reading.sources import find_sources

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Job:
    """Each way of running it returns what the user should be told."""

    model: Model
    reading: Reading
    reasons: int
    drift: bool

    def streamed(self, path: Path | None, out: Path | None) -> Iterator[str]:
        """None is standard input or output."""
        scorer = self._scorer(str(path or "the input"))
        batches = read_batches(path or sys.stdin.buffer, self.reading, self.model.columns)
        first = next(batches)

        def megabytes_scored(writer: CsvWriter) -> Iterator[int]:
            shown = 0
            for batch in chain([first], batches):
                for frame in scorer.score(batch):
                    writer.write(frame)
                yield from range(shown, shown := batch.done // MEGABYTE)

        with destination(out) as file:
            total = first.total and first.total // MEGABYTE
            scored = megabytes_scored(self._writer(file, out))
            for _ in progress(scored, "Scoring", total=total, unit="MB"):
                pass
        return scorer.remarks()

    def on_dask(self, path: Path, out: Path) -> Iterator[str]:
        """`out` becomes a folder of CSV files, whose names keep the order of the rows."""
        if out.suffix or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
            raise UserError(f"Dask writes a new folder of CSV files, which {out} cannot be.")
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)
        scorer = self._scorer(str(path))
        with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as name:
            scratch, parts = Path(name), Path(name, "parts")
            parts.mkdir()
            sources = find_sources(path, self.reading, self.model.columns, "dask", scratch)
            pieces = open_blocks(sources.pieces, "dask")
            scorer.seen = pieces.sum(self._score_piece, str(path), parts)
            parts.replace(out)
        return scorer.remarks()

    def _score_piece(self, source: Source, table: str, folder: Path) -> Seen:
        scorer, part = self._scorer(table), folder / f"part-{source.number:06}.csv"
        frame, lines, sparse, footer = source.read()
        try:
            with part.open("wb") as file:
                writer = self._writer(file, part)
                for scored in scorer.score(Batch(frame, 0, None, sparse, lines, footer)):
                    writer.write(scored)
        except UserError as error:
            raise UserError(f"{source.file}{error}") from None
        return scorer.seen

    def _scorer(self, table: str) -> Scorer:
        return Scorer(self.model, table, self.reasons, self.drift)

    def _writer(self, file: BinaryIO, out: Path | None) -> CsvWriter:
        return CsvWriter(file, out, [feature.name for feature in self.model.numbers])
