"""A progress bar that appears only on a terminal, and only once the work has proved long."""

import sys
import time
from collections.abc import Generator, Iterable, Sized
from typing import TypeVar

Item = TypeVar("Item")

PATIENCE_SECONDS = 1.0


def progress(
    items: Iterable[Item], description: str, *, total: int | None = None, unit: str = "step"
) -> Generator[Item, None, None]:
    """Yield `items`. The bar is erased when the loop ends, however it ends."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield from items
        return
    if total is None and isinstance(items, Sized):
        total = len(items)
    remaining = iter(items)
    started = time.monotonic()
    for done, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() - started > PATIENCE_SECONDS:
            from tqdm import tqdm

            with tqdm(remaining, description, total, initial=done, unit=unit, leave=False) as bar:
                yield from bar
            return
