"""Any table file, folder or pipe, as pieces or as a stream of frames."""

import io
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from logitpath.errors import UserError
from logitpath.limits import MAX_COLUMNS
from logitpath.reading.chunks import text_chunks, unify_line_ends
from logitpath.reading.delimited import count_lines
from logitpath.reading.dialect import Dialect, find_dialect, unique_names
from logitpath.reading.libsvm import is_libsvm
from logitpath.reading.pieces import ParquetPiece, Piece, TextPiece, damaged_parquet, scan_parquet
from logitpath.reading.unpack import PARQUET, Unpacked, table_files
from logitpath.reading.workbook import sheet_as_csv

PIECE_BYTES = 8 * 2**20
BYTES_IN_A_CELL = 8
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Reading:
    """Each of these overrides a guess; they are the `prepare` keys of the same names."""

    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    sheet: str | None = None


class Batch(NamedTuple):
    frame: pl.DataFrame  # text as it was typed, or Parquet's own types
    done: int  # bytes of the source read so far
    total: int | None
    sparse: Any  # LIBSVM's features, with index j in column j; else None
    lines: np.ndarray  # each row's number in its file


def read_batches(
    source: Path | IO[bytes], options: Reading | None = None, names: Collection[str] = ()
) -> Iterator[Batch]:
    """Every row, in order, in constant memory. `names` are columns expected in the header."""
    reader = Reader(options or Reading(), names)
    if not isinstance(source, Path):
        for piece, done in reader.stream_pieces(source):
            frame, lines, sparse = piece.read()
            yield Batch(frame, done, None, sparse, lines)
        return
    files = table_files(source)
    before, total = 0, sum(file.stat().st_size for file in files)
    for file in files:
        for piece, done in reader.file_pieces(file, source):
            frame, lines, sparse = piece.read()
            frame = frame if piece.names == reader.names else frame.select(reader.names)
            yield Batch(frame, before + done, total or None, sparse, lines)
        before += file.stat().st_size


class Reader:
    """Cuts files into pieces, each given with how many bytes of its file have been read."""

    def __init__(
        self, options: Reading, expected: Collection[str], piece_bytes: int = PIECE_BYTES
    ) -> None:
        self.options, self.expected, self.piece_bytes = options, set(expected), piece_bytes
        self.names: list[str] = []  # of the first file
        self.notes: dict[str, None] = {}  # the guesses worth telling, once each

    def file_pieces(self, file: Path, root: Path) -> Iterator[tuple[Piece, int]]:
        """Of one file in the folder `root`, or of `root` itself."""
        try:
            with file.open("rb") as stream:
                for piece, done in self.stream_pieces(stream, file if file.is_file() else None):
                    if isinstance(piece, ParquetPiece):
                        piece = _with_folder_columns(piece, file.relative_to(root).parent)
                    self.check_names(piece.names)
                    yield piece, done
        except UserError as error:
            raise (error if file == root else UserError(f"{file}: {error}")) from None

    def stream_pieces(
        self, stream: IO[bytes], path: Path | None = None
    ) -> Iterator[tuple[Piece, int]]:
        content = Unpacked(stream)
        if content.head.startswith(PARQUET) and content.head[4:5] == b"\x15":
            in_place = path and not content.packed
            yield from self._parquet(path.resolve() if path and in_place else content.whole())
        elif content.workbook:
            text, note = sheet_as_csv(content.whole(), self.options.sheet, self.expected)
            self._note(note)
            options = replace(self.options, encoding="utf-8", separator=",")
            for piece in self._text(io.BytesIO(text).read, options):
                yield replace(piece, start=None), content.done
        else:
            for piece in self._text(content.read, self.options):
                yield (replace(piece, start=None) if content.packed else piece), content.done

    def _text(self, read: Callable[[int], bytes], options: Reading) -> Iterator[TextPiece]:
        dialect: Dialect | None = None
        line = 0
        for data, start, encoding in text_chunks(read, self.piece_bytes, options.encoding):
            if not options.encoding and not encoding.startswith(("ascii", "utf")):
                self._note(f"Read the text as {encoding}; prepare.encoding overrides that.")
            if not line:
                dialect, skipped = self._start(data, options)
                line = 1 + (dialect.lines_above if dialect else 0)
                data, start = data[skipped:], start if start is None else start + skipped
            yield TextPiece(dialect, line, len(data), data, start)
            line += count_lines(data)
        if not line:
            raise UserError("The file is empty.")

    def _start(self, data: bytes, options: Reading) -> tuple[Dialect | None, int]:
        """The dialect (None for LIBSVM), and how many bytes come before the first row."""
        mark = "\ufeff".encode()
        skipped = len(mark) if data.startswith(mark) else 0
        text = unify_line_ends(data[skipped:])
        if not options.separator and is_libsvm(text):
            return None, skipped
        dialect = find_dialect(text, options.separator, options.header, self.expected)
        if dialect.title_rows and options.header is None:
            self._note(f"Skipped {dialect.title_rows} line(s) above the table.")
        if not dialect.has_header and options.header is None:
            self._note("The table has no header, so its columns are named 1, 2, …")
        above = data.splitlines(keepends=True)[: dialect.lines_above]
        return dialect, max(skipped, sum(map(len, above)))

    def _parquet(self, source: Path | bytes) -> Iterator[tuple[Piece, int]]:
        try:
            table = scan_parquet(source)
            names = unique_names(table.collect_schema().names())
            height = table.select(pl.len()).collect().item()
        except pl.exceptions.PolarsError as error:
            raise damaged_parquet(error) from None
        if len(names) > MAX_COLUMNS:
            raise UserError(f"The table has {len(names):,} columns; the limit is {MAX_COLUMNS:,}.")
        stored = source.stat().st_size if isinstance(source, Path) else len(source)
        row_bytes = BYTES_IN_A_CELL * max(1, len(names))
        # A slice unpacks much of its row group, so slices are not made small.
        step = max(4 * self.piece_bytes // row_bytes, self.piece_bytes >> 13, 1)
        for start in range(0, max(height, 1), step):
            rows = min(step, height - start)
            done = stored * (start + rows) // max(height, 1)
            yield ParquetPiece(source, names, start, rows, rows * row_bytes), done

    def check_names(self, names: list[str], prefix: str = "") -> None:
        self.names = self.names or names
        if names is not self.names and (odd := set(names) ^ set(self.names)):
            raise UserError(
                f'{prefix}The column "{min(odd)}" is not in both this file and the folder\'s '
                "first. Every file needs the same columns."
            )

    def _note(self, text: str | None) -> None:
        if text:
            self.notes[text] = None


def _with_folder_columns(piece: ParquetPiece, folder: Path) -> ParquetPiece:
    pairs = (map(unquote, part.split("=", 1)) for part in folder.parts if "=" in part)
    constants = {
        name: None if text == HIVE_NULL else text for name, text in pairs if name not in piece.names
    }
    return replace(piece, names=[*piece.names, *constants], constants=constants)
