"""A file, a folder of them or a frame, cut into pieces that any worker can read."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from logitpath.cluster.engine import choose_engine, open_blocks
from logitpath.reading.options import Reading
from logitpath.reading.pieces import Source
from logitpath.reading.read import LARGEST_PIECE_BYTES, PIECE_BYTES, Reader
from logitpath.reading.unpack import table_files

# Large tables get larger pieces, so that they do not become very many.
MANY_PIECES = 256


class Sources:
    def __init__(self, files: list[Path], pieces: list[Source], reader: Reader) -> None:
        self.files, self.names, self.declared = files, reader.names, reader.declared
        self.encoding, self.separator, self.sparse = (
            reader.encoding,
            reader.separator,
            reader.sparse,
        )
        self.notes = list(reader.notes.items())
        self.pieces = [s._replace(number=i, names=self.names) for i, s in enumerate(pieces)]
        self.unpacked_bytes = sum(source.size for source in pieces)


def frame_sources(frame: Any, expected: Collection[str] = ()) -> Sources:
    *pieces, last = (reader := Reader(Reading(), expected)).frame(frame)
    return Sources([], [*pieces, last._replace(ends_file=True)], reader)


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
    usual = min(max(PIECE_BYTES, stored // MANY_PIECES), LARGEST_PIECE_BYTES)
    each_file = open_blocks(list(enumerate(files)), choose_engine(engine, stored))
    cut = each_file.collect(_cut, root, scratch, Reader(options, expected, piece_bytes or usual))
    first = cut[0][1]
    for pieces, reader in cut[1:]:
        first.check_names(reader.names, pieces[0].file)
        first.notes |= reader.notes
        first.encoding = first.encoding or reader.encoding
        first.separator = first.separator or reader.separator
    return Sources(files, [source for pieces, _ in cut for source in pieces], first)


def _cut(
    numbered: tuple[int, Path], root: Path, scratch: Path, like: Reader
) -> tuple[list[Source], Reader]:
    reader = replace(like, scratch=scratch / f"text-{numbered[0]}", notes={})
    return list(reader.file(numbered[1], root)), reader


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
