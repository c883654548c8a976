"""Any table file, folder, pipe or frame, cut into pieces that any worker can read."""

from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

from logitpath.cluster.engine import choose_engine, open_blocks
from logitpath.errors import UserError
from logitpath.reading.dialect import Dialect, find_dialect
from logitpath.reading.frames import frame_slices, typed_table
from logitpath.reading.labelled import ARFF, READERS, read_arff, read_labelled
from logitpath.reading.libsvm import LABEL, is_libsvm
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Batch, Declared, Source, parse_text, parse_typed, stamp_of
from logitpath.reading.text import count_lines, text_chunks, unify_line_ends
from logitpath.reading.unpack import Unpacked, table_files

PIECE_BYTES, LARGEST_PIECE_BYTES, BYTES_IN_A_CELL = 8 * 2**20, 32 * 2**20, 8
MANY_PIECES = 256  # Large tables get larger pieces, so that they do not become more.


@dataclass
class Sources:
    """Cuts files into pieces, and keeps what they show of the table."""

    options: Reading
    piece_bytes: int = PIECE_BYTES
    scratch: Path | None = None  # if given, a piece's text is a range of its file, or of this
    pieces: list[Source] = field(default_factory=list)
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
        for source, following in pairwise(chain[Any](pieces, [None])):
            self.done = before + content.done
            yield source if following else source._replace(ends_file=True, known=self.options.known)

    def frame(self, rows: Any, declared: dict[str, Declared]) -> Iterator[Source]:
        frame, own = typed_table(rows, self.options.expected)
        return self._typed(frame.columns, own | declared, partial(frame_slices, frame))

    def numbered(self, pieces: list[Source]) -> "Sources":
        self.pieces = [piece._replace(number=i, names=self.names) for i, piece in enumerate(pieces)]
        return self

    def check_names(self, names: list[str], prefix: str = "") -> None:
        self.names = self.names or names
        if odd := set(names) ^ set(self.names):
            raise UserError(
                f'{prefix}The column "{min(odd)}" is not in both this file and the folder\'s '
                "first. Every file needs the same columns."
            )

    def _pieces(self, content: Unpacked, path: Path | None, folder: Path) -> Iterator[Source]:
        """`path` is given if it holds the very bytes of `content`."""
        kind, options, size = content.format(), self.options, self.piece_bytes
        take: Callable[[int], bytes] = content.take
        if kind == "Parquet":
            from logitpath.reading.parquet import Parquet

            table = Parquet(path or content.whole(), folder, options)
            return self._typed(table.names, table.declared, table.slices)
        if kind in READERS:
            return self.frame(*read_labelled(content.whole(), kind, options, self.notes))
        if kind == "workbook":
            from logitpath.reading.workbook import sheet_as_csv

            take, path = sheet_as_csv(content.whole(), options, self.notes).read, None
            options = options._replace(encoding="utf-8", separator=",")
        elif len(content.head[:4096].splitlines()) == 1:
            # Each column costs time in each piece, so a table with long lines gets fewer pieces.
            size = min(4 * size, LARGEST_PIECE_BYTES)
        chunks = text_chunks(take, size, options)
        chunks = chain([first := next(chunks, (b"", None))], chunks)
        if ARFF.match(first[0]):
            return self.frame(read_arff(unify_line_ends(b"".join(d for d, _ in chunks))), {})
        return self._text(chunks, options, path)

    def _typed(
        self, names: list[str], declared: dict[str, Declared], slices: Callable[[int], Any]
    ) -> Iterator[Source]:
        """Given the rows in a piece, `slices` yields how to load each, and its height."""
        self.check_names(names)
        self.declared = declared | self.declared
        line, row_bytes = 1, BYTES_IN_A_CELL * max(1, len(names))
        # Not few rows, since a slice of Parquet unpacks much of its row group.
        for load, rows in slices(max(4 * self.piece_bytes // row_bytes, self.piece_bytes >> 13, 1)):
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
        """None for LIBSVM."""
        data = unify_line_ends(data)
        self.sparse = not options.separator and is_libsvm(data)
        dialect = None if self.sparse else find_dialect(data, options, self.notes)
        self.check_names(dialect.names if dialect else [LABEL])
        self.separator = dialect.separator if dialect else None
        return dialect


def read_batches(
    root: Path | IO[bytes], options: Reading | None = None, names: Collection[str] = ()
) -> Iterator[Batch]:
    """Every row, in order, in constant memory. `names` are columns expected in the header."""
    table, total = Sources((options or Reading())._replace(expected=names)), None
    if isinstance(root, Path):
        files = table_files(root)
        total = sum(file.stat().st_size for file in files) or None
        pieces: Iterator[Source] = chain(*(table.file(file, root) for file in files))
    else:
        pieces = table.stream(root)
    return (source.read()._replace(done=table.done, total=total) for source in pieces)


def frame_sources(frame: Any, expected: Collection[str] = ()) -> Sources:
    *pieces, last = (table := Sources(Reading(expected=expected))).frame(frame, {})
    return table.numbered([*pieces, last._replace(ends_file=True)])


def find_sources(
    root: Path,
    options: Reading,
    expected: Collection[str],
    engine: str,
    scratch: Path,
    piece_bytes: int | None = None,
) -> Sources:
    """Text that is packed or not UTF-8 is written to `scratch`; the rest is read where it is."""
    # A worker has another working folder, so it is given whole paths.
    root, files = root.absolute(), [file.absolute() for file in table_files(root)]
    stored = sum(file.stat().st_size for file in files)
    size = piece_bytes or min(max(PIECE_BYTES, stored // MANY_PIECES), LARGEST_PIECE_BYTES)
    each_file = open_blocks(list(enumerate(files)), choose_engine(engine, stored))
    options = options._replace(expected=expected)
    table, *others = each_file.collect(_cut, root, options, size, scratch)
    for other in others:
        table.check_names(other.names, other.pieces[0].file)
        table.pieces += other.pieces
        table.notes |= other.notes
        table.encoding = table.encoding or other.encoding
        table.separator = table.separator or other.separator
    return table.numbered(table.pieces)


def _cut(file: tuple[int, Path], root: Path, options: Reading, size: int, scratch: Path) -> Sources:
    table = Sources(options, size, scratch / f"text-{file[0]}")
    table.pieces += table.file(file[1], root)
    return table
