"""Find a folder's table files, open one whatever it is packed in, and tell its format."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from unicodedata import normalize

from logitpath.errors import UserError, nearest
from logitpath.limits import FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO

TABLE_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".xls", ".libsvm", ".svm"}
# Such as Spark's _SUCCESS, macOS's __MACOSX and Excel's lock files.
HIDDEN = (".", "_", "~$")
_DOCUMENT_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
# How each format starts.
_PACKED = rb"\x1f\x8b|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd"
READ = {
    "Parquet": rb"PAR1[\x15\x19]",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[f-s][\x01\x02]\x01",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
NOT_READ = {
    "JSON": rb'\s*(\{\s*"|\[\s*[\[{])',
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "a Word document": rb"(?s)PK\x03\x04.*word/(_rels/)?document\.xml",
    "PDF": rb"%PDF",
    "R data": rb"RD[ABX][23]\n|X\n\0\0\0",
    "Arrow or Feather": rb"ARROW1|FEA1",
    "a database": rb"SQLite format 3|.{8}DUCK.\0|\0\x01\0\0Standard ",
    "MATLAB or HDF5": rb"MATLAB \d\.\d MAT|\x89HDF",
    "a pickle or NumPy array": rb"\x80[\x02-\x05]|\x93NUMPY",
    "ORC or Avro": rb"ORC[\0-\x08\n\x11]..?[\0-\x08]|Obj\x01",
    "a 7z, RAR or tar archive": rb"7z\xbc\xaf|Rar!\x1a|(?s:.{256})\0ustar",
    "an image": rb"\x89PNG|\xff\xd8\xff",
}


def table_files(path: Path) -> list[Path]:
    """The file itself, or a folder's tables in the order of their names' code points."""
    if not path.exists():
        beside = map(str, path.parent.iterdir()) if path.parent.is_dir() else ()
        raise UserError(f"There is no file {path}.{nearest(str(path), beside)}")
    if not path.is_dir():
        return [path]
    # Not sorted as paths: Windows ignores their case, and macOS decomposes their accents.
    parts = {f: [normalize("NFC", p) for p in f.relative_to(path).parts] for f in path.rglob("*")}
    tables = [
        file
        for file in sorted(parts, key=parts.__getitem__)
        if TABLE_SUFFIXES & set(map(str.lower, file.suffixes))
        and not any(part.startswith(HIDDEN) for part in parts[file])
        and (file.is_file() and file.stat().st_size)  # Spark leaves empty parts
    ]
    if not tables:
        raise UserError(f"The folder {path} holds no .csv, .tsv or .parquet files.")
    return tables


def check_unpacked(size: int, stored: int) -> None:
    if size > max(FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * stored):
        raise UserError(
            f"The file unpacks to more than {MAX_PACKING_RATIO} times its size, which is the "
            "limit. If it really is a table, unpack it first."
        )


@contextmanager
def decoding(kind: str, cure: str = "Copy it again.") -> Iterator[None]:
    """Each library has its own errors for bytes that it cannot make sense of."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200]
        raise UserError(f"The {kind} is damaged or cut short ({cause}). {cure}") from None


class Unpacked(io.RawIOBase):
    """The content of a file or pipe. `head` is its first bytes, which `take` has yet to give."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stored, self._given = stream, 0
        self.done = 0  # bytes of the file as stored that have been read
        self._content: Any = io.BufferedReader(self)
        with decoding("file"):
            start = self._content.peek(8)
            self.packed = bool(re.match(_PACKED, start))
            if self.packed:
                from xopen import xopen  # 15 ms, which a plain file is spared

                self._content = xopen(self._content, "rb", threads=0)
            self.head = self._content.peek(4096)
            if start.startswith(b"PK\x03\x04"):
                self._open_archive(stream if stream.seekable() else io.BytesIO(self.whole()))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # One loop in C would not notice a signal between two reads, and then wait on a quiet pipe.
        size, view = 0, memoryview(buffer)
        while got := self._stored.readinto1(view[size:]):  # type: ignore[attr-defined]
            size += got
        self.done += size
        return size

    def format(self) -> str:
        head = self.head.removeprefix("\ufeff".encode())
        name = next((n for n, start in (NOT_READ | READ).items() if re.match(start, head)), "text")
        if name in NOT_READ:
            raise UserError(f"The file is {name}, which is not read. Save it as CSV or Parquet.")
        return name

    def take(self, size: int) -> bytes:
        with decoding("file"):
            data = self._content.read(size)
        self._given += len(data)
        check_unpacked(self._given, self.done)
        return data

    def whole(self) -> bytes:
        return b"".join(iter(lambda: self.take(2**26), b""))

    def _open_archive(self, stream: IO[bytes]) -> None:
        self.done, archive = stream.seek(0, io.SEEK_END), zipfile.ZipFile(stream)
        if _DOCUMENT_PARTS & set(archive.namelist()):
            self._content = stream
            stream.seek(0)
            return
        files = [m for m in archive.infolist() if not m.is_dir()]
        files = [m for m in files if not any(p.startswith(HIDDEN) for p in m.filename.split("/"))]
        if len(files) != 1 or files[0].flag_bits & 1:
            what = "has a password" if len(files) == 1 else f"holds {len(files)} files, not one"
            raise UserError(f"The archive {what}. Unpack it first.")
        check_unpacked(files[0].file_size, self.done)
        self._content, self.packed = archive.open(files[0]), True
        self.head = self._content.peek(4096)
