"""A file or a folder of them, cut into pieces that any worker can read."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from logitpath.cluster.engine import choose_engine, open_blocks
from logitpath.reading.pieces import Piece, Source, TextPiece
from logitpath.reading.read import PIECE_BYTES, Reader, Reading
from logitpath.reading.unpack import table_files

# Large tables get larger pieces, so that they do not become very many.
MANY_PIECES, LARGEST_PIECE_BYTES = 256, 32 * 2**20


@dataclass(frozen=True)
class Sources:
    files: list[Path]
    pieces: list[Source]
    names: list[str]
    separator: str | None  # None for Parquet and LIBSVM
    sparse: bool
    notes: list[str]

    @property
    def unpacked_bytes(self) -> int:
        return sum(source.piece.size for source in self.pieces)


def find_sources(
    root: Path,
    options: Reading,
    expected: Collection[str],
    engine: str,
    scratch: Path,
    piece_bytes: int | None = None,
) -> Sources:
    """Text that is packed or not UTF-8 is written to `scratch`; the rest is read where it is."""
    files = table_files(root)
    stored = sum(file.stat().st_size for file in files)
    usual = min(max(PIECE_BYTES, stored // MANY_PIECES), LARGEST_PIECE_BYTES)
    reader = Reader(options, expected, piece_bytes or usual)

    # A worker has another working folder, so it is given whole paths.
    paths = [file.absolute() for file in files]
    each_file = open_blocks(list(enumerate(paths)), choose_engine(engine, stored))
    cut = each_file.collect(_cut, root.absolute(), reader, scratch)

    pieces: list[Source] = []
    for file, (parked, notes) in zip(files, cut, strict=True):
        prefix = "" if file == root else f"{file}: "
        reader.check_names(parked[0].names, prefix)
        reader.notes |= notes
        for piece in parked:
            pieces.append(Source(len(pieces), piece, prefix, ends_file=piece is parked[-1]))
    dialects = [source.piece.dialect for source in pieces if isinstance(source.piece, TextPiece)]
    separator = dialects[0].separator if dialects and dialects[0] else None
    return Sources(paths, pieces, reader.names, separator, None in dialects, list(reader.notes))


def _cut(
    numbered: tuple[int, Path], root: Path, like: Reader, scratch: Path
) -> tuple[list[Piece], dict[str, None]]:
    """One file's pieces, and the notes on how it was read."""
    number, file = numbered
    reader = Reader(like.options, like.expected, like.piece_bytes)
    pieces = enumerate(piece for piece, _ in reader.file_pieces(file, root))
    return [piece.parked(file, scratch / f"text-{number}-{i}") for i, piece in pieces], reader.notes


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
