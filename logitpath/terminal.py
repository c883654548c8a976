"""How a command starts quickly, and ends with one short message when something is wrong."""

import errno
import gc
from collections.abc import Iterator
from contextlib import contextmanager

from logitpath.errors import UserError

INTERRUPTED = 130


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space and run the command again."
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(str(part) for part in (error.filename, error.strerror) if part) + "."
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer columns, or set prepare.engine to dask."
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"


@contextmanager
def short_errors() -> Iterator[None]:
    """Anything else is a fault in the code, and keeps its traceback."""
    try:
        yield
    except (UserError, OSError, MemoryError) as error:
        raise SystemExit(f"Error: {describe(error)}") from None
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None


@contextmanager
def quick_imports() -> Iterator[None]:
    """Imports make many objects and no garbage, so searching them for it only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
