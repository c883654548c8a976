"""BLAS is held to one thread: blocks use the cores, and sums then round alike on any number."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@cache
def _controller() -> ThreadpoolController:
    # Finding the libraries takes longer than a small fit.
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so only the last of overlapping fits lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
