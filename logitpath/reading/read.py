"""Any table file, folder, pipe or frame, as pieces or as a stream of frames."""

import io
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

from logitpath.errors import UserError
from logitpath.reading.chunks import text_chunks, unify_line_ends
from logitpath.reading.delimited import count_lines
from logitpath.reading.dialect import Dialect, find_dialect
from logitpath.reading.formats import format_of
from logitpath.reading.frames import typed_table
from logitpath.reading.labelled import ARFF, READERS, read_arff, read_labelled
from logitpath.reading.libsvm import LABEL, is_libsvm
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Declared, Source, parse_text, parse_typed, stamp_of
from logitpath.reading.unpack import Unpacked, table_files

PIECE_BYTES, LARGEST_PIECE_BYTES, BYTES_IN_A_CELL = 8 * 2**20, 32 * 2**20, 8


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
    reader, total = Reader(options or Reading(), names), None
    if isinstance(root, Path):
        files = table_files(root)
        total = sum(file.stat().st_size for file in files) or None
        sources: Iterator[Source] = chain(*(reader.file(file, root) for file in files))
    else:
        sources = reader.stream(root)
    for frame, lines, sparse, footer in map(Source.read, sources):
        yield Batch(frame, reader.done, total, sparse, lines, footer)


@dataclass
class Reader:
    """Cuts files into pieces, and keeps what they show of the table."""

    options: Reading
    expected: Collection[str]
    piece_bytes: int = PIECE_BYTES
    scratch: Path | None = None  # if given, a piece's text is a range of its file, or of this
    names: list[str] = field(default_factory=list)  # of the first file
    declared: dict[str, Declared] = field(default_factory=dict)
    notes: dict[str, dict[str, Any]] = field(default_factory=dict)  # the guesses worth telling
    encoding: str | None = None  # None for ASCII
    separator: str | None = None  # None for typed files and LIBSVM
    sparse: bool = False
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
        for source, following in pairwise(chain(pieces, [None])):
            self.done = before + content.done
            if source:
                yield (
                    source
                    if following
                    else source._replace(ends_file=True, known=self.options.known)
                )

    def frame(self, rows: Any) -> Iterator[Source]:
        frame, declared = typed_table(rows, self.expected)
        step = self._begin(frame.columns, declared)
        parts = (frame.slice(start, step) for start in range(0, max(frame.height, 1), step))
        return self._typed((part.clone, part.height) for part in parts)

    def check_names(self, names: list[str], prefix: str = "") -> None:
        self.names = self.names or names
        if odd := set(names) ^ set(self.names):
            raise UserError(
                f'{prefix}The column "{min(odd)}" is not in both this file and the folder\'s '
                "first. Every file needs the same columns."
            )

    def _pieces(self, content: Unpacked, path: Path | None, folder: Path) -> Iterator[Source]:
        """`path` is given if it holds the very bytes of `content`."""
        kind, options = format_of(content.head), self.options
        take: Callable[[int], bytes] = content.take
        if kind == "Parquet":
            from logitpath.reading.parquet import Parquet

            table = Parquet(path or content.whole(), folder, self.expected, bool(options.known))
            return self._typed(table.slices(self._begin(table.names, table.declared)))
        if kind in READERS:
            frame, declared, notes = read_labelled(content.whole(), kind, options, self.expected)
            self._begin(frame.columns, declared)
            self.notes |= notes
            return self.frame(frame)
        if kind == "workbook":
            from logitpath.reading.workbook import sheet_as_csv

            text, sheet = sheet_as_csv(content.whole(), options, self.expected)
            self.notes |= {"chose_sheet": {"sheet": sheet}} if sheet else {}
            options = replace(options, encoding="utf-8", separator=",")
            take, path = io.BytesIO(text).read, None
        # Each column costs time in each piece, so a table with long lines gets fewer pieces.
        wide = kind == "text" and len(content.head[:4096].splitlines()) == 1
        size = min(4 * self.piece_bytes, LARGEST_PIECE_BYTES) if wide else self.piece_bytes
        chunks = text_chunks(take, size, options, self.expected)
        if (first := next(chunks, None)) is None:
            raise UserError("The file is empty.")
        chunks = chain([first], chunks)
        if ARFF.match(first[0]):
            return self.frame(read_arff(unify_line_ends(b"".join(data for data, _ in chunks))))
        return self._text(chunks, options, path)

    def _begin(self, names: list[str], declared: dict[str, Declared]) -> int:
        """The rows in a piece: not few, since a slice of Parquet unpacks much of its row group."""
        self.check_names(names)
        self.declared = declared | self.declared
        cells = 4 * self.piece_bytes // BYTES_IN_A_CELL
        return max(cells // max(1, len(names)), self.piece_bytes >> 13, 1)

    def _typed(self, slices: Iterator[tuple[Callable[[], pl.DataFrame], int]]) -> Iterator[Source]:
        line, row_bytes = 1, BYTES_IN_A_CELL * len(self.names)
        for load, rows in slices:
            yield Source(partial(parse_typed, load, line), rows * row_bytes, self.names)
            line += rows

    def _text(
        self, chunks: Iterator[tuple[bytes, str | None]], options: Reading, path: Path | None
    ) -> Iterator[Source]:
        dialect, line, start = None, 0, 0
        for data, encoding in chunks:
            self.encoding = self.encoding or encoding
            if encoding and not options.encoding and not encoding.startswith("utf"):
                self.notes["guessed_encoding"] = {"encoding": encoding}
            if not line:
                dialect = self._dialect(body := data.removeprefix(BOM_UTF8), options)
                line = 1 + (dialect.lines_above if dialect else 0)
                above = body.splitlines(keepends=True)[: line - 1]
                start = len(data) - len(body) + sum(map(len, above))
                data = data[start:]
            stored: bytes | tuple[Path, int, int] = data
            if self.scratch and path and encoding in (None, "utf-8"):
                stored = path, start, len(data)
            elif self.scratch:
                with self.scratch.open("ab") as file:
                    stored = self.scratch, file.tell(), file.write(data)
            parse = partial(parse_text, stored, dialect, line, options.keep_uneven)
            yield Source(parse, len(data), self.names)
            line, start = line + count_lines(data), start + len(data)

    def _dialect(self, data: bytes, options: Reading) -> Dialect | None:
        data = unify_line_ends(data)
        if not options.separator and is_libsvm(data):
            self.check_names([LABEL])
            self.sparse = True
            return None
        dialect = find_dialect(data, options, self.expected)
        self.check_names(dialect.names)
        self.separator = dialect.separator
        if dialect.skipped_rows and options.header is None:
            self.notes["skipped_rows"] = {"rows": dialect.skipped_rows}
        if not dialect.has_header and options.header is None:
            self.notes["no_header"] = {}
        return dialect
