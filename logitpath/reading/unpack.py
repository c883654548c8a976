"""Find a folder's table files, and open one whatever it is packed in."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from logitpath.errors import UserError, nearest
from logitpath.limits import FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO, MAX_WORKBOOK_BYTES

TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".xls", ".libsvm", ".svm"}
PARQUET, ZIP, OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def table_files(path: Path) -> list[Path]:
    """The file itself, or a folder's tables in the order of their names."""
    if not path.exists():
        beside = map(str, path.parent.iterdir()) if path.parent.is_dir() else ()
        raise UserError(f"There is no file {path}.{nearest(str(path), beside)}")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(map(_hidden, file.relative_to(path).parts))
    ]
    tables = [file for file in files if TABLE_SUFFIXES & set(map(str.lower, file.suffixes))]
    tables = [file for file in tables if file.stat().st_size]  # Spark leaves empty parts
    if not tables:
        raise UserError(f"The folder {path} holds no .csv, .tsv or .parquet files.")
    return tables


def _hidden(name: str) -> bool:
    """Such as Spark's _SUCCESS, macOS's __MACOSX and Excel's lock files."""
    return name.startswith((".", "_", "~$"))


class _Counted(io.RawIOBase):
    """Counts the bytes taken from a stream, which may be a pipe."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.count = stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self.stream.readinto(buffer)  # type: ignore[attr-defined]
        self.count += size
        return size


class Unpacked:
    """A file's content. `head` is its first bytes, which `read` has yet to give."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stored = _Counted(stream)
        self._given = 0
        self._size = 0  # of an archive, which is not read through `_stored`
        self._stream: Any = io.BufferedReader(self._stored)
        self.head = self._stream.peek(4096)
        self.packed = self.workbook = False
        if self.head.startswith(_ZSTANDARD):
            raise UserError("Zstandard files are not read. Unpack it, or pack it with gzip.")
        if self.head.startswith(ZIP):
            self._open_archive(stream if stream.seekable() else io.BytesIO(self._stream.read()))
        for magic, opener in _OPENERS.items():
            if self.head.startswith(magic):
                self._enter(opener(self._stream))
        self.workbook |= self.head.startswith((ZIP, OLD_EXCEL))

    @property
    def done(self) -> int:
        """How many bytes of the file as stored have been read."""
        return self._size or self._stored.count

    def read(self, size: int) -> bytes:
        with _unpacking():
            data = self._stream.read(size)
        self._given += len(data)
        self._check_size(self._given)
        return data

    def whole(self) -> bytes:
        return b"".join(iter(lambda: self.read(2**26), b""))

    def _check_size(self, size: int) -> None:
        if size > max(FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * self.done):
            raise UserError(
                f"The file unpacks to more than {MAX_PACKING_RATIO} times its size, which is the "
                "limit. If it really is a table, unpack it first."
            )

    def _enter(self, content: Any) -> None:
        self.packed, self._stream = True, content
        with _unpacking():
            self.head = content.peek(4096)

    def _open_archive(self, stream: IO[bytes]) -> None:
        self._size = stream.seek(0, io.SEEK_END)
        with _unpacking():
            archive = zipfile.ZipFile(stream)
        members = [m for m in archive.infolist() if not m.is_dir()]
        size = sum(member.file_size for member in members)
        self._check_size(size)
        if _WORKBOOK_PARTS & set(archive.namelist()):
            if size > MAX_WORKBOOK_BYTES:
                raise UserError("The workbook is too large to open. Save the sheet as CSV.")
            stream.seek(0)
            self._stream = stream
            return
        members = [m for m in members if not any(map(_hidden, m.filename.split("/")))]
        if len(members) != 1:
            raise UserError(f"The archive holds {len(members)} files, not one. Unpack it first.")
        if members[0].flag_bits & 1:
            raise UserError("The archive has a password. Unpack it first.")
        with _unpacking():
            self._enter(archive.open(members[0]))


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise UserError(f"The file is damaged or cut short ({error}). Copy it again.") from None
    except NotImplementedError as error:
        raise UserError(f"The archive cannot be read ({error}). Unpack it first.") from None
