"""Any table file, folder, pipe or frame, as pieces or as a stream of frames."""

import io
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

from logitpath.errors import UserError
from logitpath.reading.chunks import text_chunks, unify_line_ends
from logitpath.reading.delimited import count_lines
from logitpath.reading.dialect import find_dialect
from logitpath.reading.formats import format_of
from logitpath.reading.frames import typed_table
from logitpath.reading.labelled import READERS, read_arff, read_labelled
from logitpath.reading.libsvm import LABEL, is_libsvm
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Declared, Source, TextPiece, TypedPiece, stamp_of
from logitpath.reading.unpack import Unpacked, table_files

PIECE_BYTES, BYTES_IN_A_CELL = 8 * 2**20, 8
Piece = TextPiece | TypedPiece


class Batch(NamedTuple):
    frame: pl.DataFrame  # text as it was typed, or a typed file's own types
    done: int  # bytes of the source read so far
    total: int | None
    sparse: Any  # these three are as in Content
    lines: np.ndarray
    footer: int = 0


def read_batches(
    root: Path | IO[bytes], options: Reading | None = None, names: Collection[str] = ()
) -> Iterator[Batch]:
    """Every row, in order, in constant memory. `names` are columns expected in the header."""
    reader = Reader(options or Reading(), names)
    files = table_files(root) if isinstance(root, Path) else []
    total = sum(file.stat().st_size for file in files) or None
    each = (
        [reader.file(f, root) for f in files] if isinstance(root, Path) else [reader.stream(root)]
    )
    for source in chain(*each):
        frame, lines, sparse, footer = source.read()
        yield Batch(frame, reader.done, total, sparse, lines, footer)


@dataclass
class Reader:
    """Cuts files into pieces, and keeps what they show of the table."""

    options: Reading
    expected: Collection[str]
    piece_bytes: int = PIECE_BYTES
    names: list[str] = field(default_factory=list)  # of the first file
    declared: dict[str, Declared] = field(default_factory=dict)
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)  # the guesses worth telling
    encoding: str | None = None
    done: int = 0  # bytes read, as stored

    def file(self, file: Path, root: Path) -> Iterator[Source]:
        """Of one file in the folder `root`, or of `root` itself."""
        prefix, stamp = "" if file == root else f"{file}: ", stamp_of(file)
        try:
            with file.open("rb") as stream:
                for source in self.stream(stream, stamp and file, file.relative_to(root).parent):
                    yield source._replace(file=prefix, stamp=stamp)
        except UserError as error:
            raise UserError(f"{prefix}{error}") from None

    def stream(
        self, stream: IO[bytes], path: Path | None = None, folder: Path = Path()
    ) -> Iterator[Source]:
        content, before = Unpacked(stream), self.done
        pieces = self._pieces(content, None if content.packed else path, folder)
        for source in self.sources(pieces):
            self.done = before + content.done
            yield source

    def sources(self, pieces: Iterator[Piece]) -> Iterator[Source]:
        for piece, following in pairwise(chain(pieces, [None])):
            source = Source(piece, self.names)  # type: ignore[arg-type]
            yield source if following else source._replace(ends_file=True, known=self.options.known)

    def frame(self, rows: Any) -> Iterator[Piece]:
        frame, declared = typed_table(rows, self.expected)
        self.declared = declared | self.declared
        self.check_names(frame.columns)
        step = self._rows_in_a_piece()
        parts = (frame.slice(start, step) for start in range(0, max(frame.height, 1), step))
        return self._typed((part.clone, part.height) for part in parts)

    def check_names(self, names: list[str], prefix: str = "") -> None:
        self.names = self.names or names
        if names is not self.names and (odd := set(names) ^ set(self.names)):
            raise UserError(
                f'{prefix}The column "{min(odd)}" is not in both this file and the folder\'s '
                "first. Every file needs the same columns."
            )

    def _pieces(self, content: Unpacked, path: Path | None, folder: Path) -> Iterator[Piece]:
        """`path` is given if it holds the very bytes of `content`."""
        kind, options = format_of(content.head), self.options
        if kind == "Parquet":
            from logitpath.reading.parquet import Parquet

            # A named index may be what tells the scored rows apart.
            table = Parquet(path or content.whole(), folder, self._keeps_index)
            self.declared = table.declared | self.declared
            self.check_names(table.names)
            return self._typed(table.slices(self._rows_in_a_piece()))
        if kind == "workbook":
            from logitpath.reading.workbook import sheet_as_csv

            text, sheet = sheet_as_csv(content.whole(), options.sheet, self.expected)
            self.notes |= {"chose_sheet": {"sheet": sheet}} if sheet else {}
            options = replace(options, encoding="utf-8", separator=",")
            return self._text(
                text_chunks(io.BytesIO(text).read, self.piece_bytes, options), options
            )
        if kind in READERS:
            frame, declared, partly = read_labelled(content.whole(), kind, options)
            self.declared = declared | self.declared
            self.notes |= {"partly_labelled": {"columns": partly}} if partly else {}
            return self.frame(frame)
        chunks = text_chunks(content.take, self.piece_bytes, options)
        if kind == "ARFF":
            text = unify_line_ends(b"".join(data for data, _ in chunks))
            return self.frame(read_arff(text.decode("utf-8-sig")))
        return self._text(chunks, options, in_place=path is not None)

    def _keeps_index(self, name: str) -> bool:
        return name in self.expected or bool(self.options.known and not name.startswith("__"))

    def _rows_in_a_piece(self) -> int:
        # A slice of Parquet unpacks much of its row group, so slices are not made small.
        row_bytes = BYTES_IN_A_CELL * max(1, len(self.names))
        return max(4 * self.piece_bytes // row_bytes, self.piece_bytes >> 13, 1)

    def _typed(self, slices: Iterator[tuple[Callable[[], pl.DataFrame], int]]) -> Iterator[Piece]:
        line = 1
        for load, rows in slices:
            yield TypedPiece(load, line, rows * BYTES_IN_A_CELL * len(self.names))
            line += rows

    def _text(
        self, chunks: Iterator[tuple[bytes, str | None]], options: Reading, in_place: bool = False
    ) -> Iterator[Piece]:
        dialect, line, start = None, 0, 0
        for data, encoding in chunks:
            self.encoding = self.encoding or encoding
            if encoding and not options.encoding and not encoding.startswith("utf"):
                self.notes["guessed_encoding"] = {"encoding": encoding}
            if not line:
                text = unify_line_ends(body := data.removeprefix("\ufeff".encode()))
                if options.separator or not is_libsvm(text):
                    dialect = find_dialect(text, options, self.expected)
                    if dialect.skipped_rows and options.header is None:
                        self.notes["skipped_rows"] = {"rows": dialect.skipped_rows}
                    if not dialect.has_header and options.header is None:
                        self.notes["no_header"] = {}
                self.check_names(dialect.names if dialect else [LABEL])
                line = 1 + (dialect.lines_above if dialect else 0)
                above = body.splitlines(keepends=True)[: line - 1]
                start = len(data) - len(body) + sum(map(len, above))
                data = data[start:]
            stored = in_place and encoding in (None, "utf-8")
            yield TextPiece(dialect, line, len(data), data, start if stored else None)
            line, start = line + count_lines(data), start + len(data)
        if not line:
            raise UserError("The file is empty.")
