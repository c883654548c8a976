"""The files of a table, which may be one file or a folder."""

from pathlib import Path


def files_of(data: Path) -> list[Path]:
    return [path for path in (data, *sorted(data.rglob("*"))) if path.is_file()]
