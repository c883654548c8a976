"""One writer at a time for each project's outbox and store."""

from contextlib import AbstractContextManager
from typing import Any

from logitpath.tracking.location import Location


def lock(location: Location) -> AbstractContextManager[Any]:
    """It can be nested, and the system frees it when its holder is killed."""
    from filelock import FileLock

    return FileLock(location.private / "store.lock", is_singleton=True)
