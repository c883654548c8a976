"""The table that the settings name, cut into pieces that any worker can read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from logitpath.params.settings import Prepare
from logitpath.table.cells import Source
from logitpath.table.pieces import TextPiece
from logitpath.table.read import PIECE_BYTES, Reader, Reading
from logitpath.table.roles import named_columns
from logitpath.table.unpack import table_files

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


def find_sources(settings: Prepare, scratch: Path, piece_bytes: int | None = None) -> Sources:
    """Text that is packed or not UTF-8 is written to `scratch`; the rest is read where it is."""
    root = Path(settings.data).expanduser()
    files = table_files(root)
    stored = sum(file.stat().st_size for file in files)
    usual = min(max(PIECE_BYTES, stored // MANY_PIECES), LARGEST_PIECE_BYTES)
    options = Reading(settings.encoding, settings.separator, settings.header, settings.sheet)
    expected = [name for names in named_columns(settings).values() for name in names]
    reader = Reader(options, expected, piece_bytes or usual)

    pieces: list[Source] = []
    for file in files:
        for piece, _ in reader.file_pieces(file, root):
            parked = piece.parked(file.resolve(), scratch / f"text-{len(pieces)}")
            pieces.append(Source(len(pieces), parked, "" if file == root else f"{file}: ", False))
        pieces[-1] = pieces[-1]._replace(ends_file=True)
    dialects = [source.piece.dialect for source in pieces if isinstance(source.piece, TextPiece)]
    separator = dialects[0].separator if dialects and dialects[0] else None
    files = [file.resolve() for file in files]
    return Sources(files, pieces, reader.names, separator, None in dialects, list(reader.notes))


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
