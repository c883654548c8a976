"""The sizes past which a table is refused. docs/files.md states them."""

from logitpath.errors import UserError

MAX_COLUMNS = 200_000
MAX_LEVELS = 100_000
MAX_CLASSES = 100
MAX_SUBGROUPS = 50
MAX_ROW_BYTES = 64 * 2**20
# A compressed file may unpack to this many times its size, or to FREELY_UNPACKED_BYTES.
MAX_PACKING_RATIO = 200
FREELY_UNPACKED_BYTES = 2**30
# A workbook is read whole.
MAX_WORKBOOK_BYTES = 2 * 2**30
MAX_WORKBOOK_CELLS = 50_000_000
# Every cell of a sheet's rectangle takes memory, filled or not.
MAX_EMPTY_RATIO = 50
FREELY_EMPTY_CELLS = 5_000_000
MAX_MAGNITUDE = 1e100  # so that squares, and their sums, stay finite
MIN_ROWS = 10


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
