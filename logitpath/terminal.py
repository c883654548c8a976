"""How a command starts quickly, and ends with one short message when something is wrong."""

import errno
import gc
import io
import re
import shlex
import sys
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


def command(*words: object) -> str:
    """As it is typed in this system's shell. Windows' shells share only double quotes."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    escaped = (str(word).replace('"', '\\"') for word in words)
    return " ".join(w if re.fullmatch(r"[\w.:/\\=+-]+", w) else f'"{w}"' for w in escaped)


@contextmanager
def short_errors() -> Iterator[None]:
    """Anything else is a fault in the code, and keeps its traceback."""
    for stream in (sys.stdout, sys.stderr):
        # On Windows a pipe gets the system's code page, which few names fit.
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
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
