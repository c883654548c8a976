"""Write files whole or not at all; JSON; and tidy tables as CSV that is safe in a spreadsheet."""

import csv
import io
import json
import math
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from logitpath.errors import UserError

# A tidy table: column name → equal-length list or array. None and NaN are undefined values.
Table = dict[str, Any]

# A spreadsheet runs text that starts so. Counting earlier apostrophes makes the guard reversible.
FORMULA = r"^'*[=+\-@\t\r]"
FORMATS = {
    *(".csv", ".tsv", ".json", ".parquet", ".feather", ".xml", ".pmml", ".sql", ".html", ".htm"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".docx", ".doc", ".odt", ".rtf", ".pptx", ".pdf"),
    *(".png", ".jpg", ".svg", ".sav", ".dta", ".gz", ".zip", ".bz2", ".xz", ".zst"),
}
_formula, _negative = re.compile(FORMULA), re.compile(r"-[0-9]+(\.[0-9]+)?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove(path: Path) -> bool:
    """Delete a file or a folder as far as the system lets, and say whether it is gone."""
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            for inner in list(path.iterdir()):
                remove(inner)
            path.rmdir()
        else:
            try:
                path.unlink()
            except PermissionError:  # Windows keeps read-only files, as git's and DVC's are.
                path.chmod(stat.S_IREAD | stat.S_IWRITE)
                path.unlink()
    return not os.path.lexists(path)


def check_ending(path: Path | None, holds: str, own: Sequence[str]) -> None:
    """Refuse a name that promises another format. One that promises none, such as .txt, will do."""
    if path and path.suffix.lower() in FORMATS.difference(own):
        raise UserError(
            f"The output is {holds}, so it cannot be {path}. Name a {' or '.join(own)} file."
        )


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    """NumPy arrays and numbers are written as lists and numbers."""
    text = json.dumps(content, ensure_ascii=False, indent=indent, default=lambda a: a.tolist())
    write_text(path, text + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def table_of(rows: Iterable[Mapping[str, Any]]) -> Table:
    listed = list(rows)
    return {name: [row[name] for row in listed] for name in listed[0]} if listed else {}


def table_to_csv(table: Mapping[str, Any]) -> str:
    """Text is quoted and numbers are not, so that `table_from_csv` gives each its type back."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_cell, table))
    columns = (c.tolist() if hasattr(c, "tolist") else c for c in table.values())
    writer.writerows(zip(*(map(_cell, column) for column in columns), strict=True))
    return text.getvalue()


def write_csv(path: Path, text: str) -> None:
    # Excel needs a byte order mark to read anything but ASCII.
    write_text(path, text if text.isascii() else "\ufeff" + text)


def table_from_csv(text: str) -> Table:
    """What `table_to_csv` wrote, as lists of text or of floats (NaN where undefined)."""
    names, *rows = csv.reader(io.StringIO(text, newline=""), quoting=csv.QUOTE_NONNUMERIC)
    return {_text(name): _column([row[i] for row in rows]) for i, name in enumerate(names)}


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        runs = _formula.match(value) and not _negative.fullmatch(value)
        return "'" + value if runs else str(value)
    if value is None or math.isnan(value):
        return ""
    number = value.item() if hasattr(value, "item") else value
    return int(number) if isinstance(number, bool) else number


def _text(cell: str) -> str:
    return cell.removeprefix("'") if _formula.match(cell) else cell


def _column(cells: list[Any]) -> list[Any]:
    if any(isinstance(cell, str) and cell for cell in cells):
        return [_text(cell) if isinstance(cell, str) else cell for cell in cells]
    return [math.nan if cell == "" else cell for cell in cells]
