"""What a caller can tell the reader."""

from collections.abc import Collection
from typing import NamedTuple


class Reading(NamedTuple):
    # Each of these overrides a guess; they are the `prepare` keys of the same names.
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    sheet: str | None = None
    skip_rows: int = 0
    expected: Collection[str] = ()  # names that the caller will look for, and so in the header
    # For scoring: the training file's encoding, and the model's names, levels and classes.
    trained_encoding: str | None = None
    known: Collection[str] = ()
    decimal: str = "."  # with which to write a workbook's numbers, for a model that expects it
    keep_uneven: bool = False  # see `parse_delimited`
