"""Worker processes that outlive a task, are replaced if they die, and never outlive their parent.

The standard library's pools hang or break as a whole when one worker is killed.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

# The libraries start threads as they are imported, and macOS cannot fork such a process.
FORKSERVER = sys.platform == "linux"
CONTEXT: Any = multiprocessing.get_context("forkserver" if FORKSERVER else "spawn")


def preload(modules: Sequence[str]) -> None:
    """Start importing these in the background, once for all workers."""
    if FORKSERVER:
        from multiprocessing import forkserver

        CONTEXT.set_forkserver_preload(list(modules))
        # Until its imports end, the server would answer Ctrl-C with a traceback.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        forkserver.ensure_running()
        signal.signal(signal.SIGINT, handler)


class Pool:
    def __init__(self, worker: Any, size: int, watch: Callable[[], None]) -> None:
        """Each process gets its own copy of `worker`. `watch` runs every second, and may raise."""
        self._worker, self._size, self._watch = worker, size, watch
        self._processes: dict[Connection, Any] = {}

    def map(self, method: str, tasks: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        """Each task with its result, as they finish. The result is None if its worker died."""
        waiting = deque(tasks)
        busy: dict[Any, Any] = {}
        while waiting or busy:
            while waiting and len(busy) < self._size:
                pipe = next((p for p in self._processes if p not in busy), None) or self._start()
                busy[pipe] = waiting.popleft()
                with suppress(ConnectionError):  # It died while idle, as `recv` will say.
                    pipe.send((method, busy[pipe]))
            finished: list[Any] = wait(list(busy), timeout=1)
            self._watch()
            for ready in finished:
                try:
                    result = ready.recv()
                except (EOFError, ConnectionError):
                    result = None
                    del self._processes[ready]
                yield busy.pop(ready), result

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
        for process in self._processes.values():
            process.join()

    def _start(self) -> Connection:
        ours, theirs = CONTEXT.Pipe()
        self._processes[ours] = process = CONTEXT.Process(
            target=_serve, args=(self._worker, theirs)
        )
        process.start()
        theirs.close()
        return ours


def _serve(worker: Any, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C does.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # The streams too: on a Windows console they fail once their descriptors are not the console's.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    os.dup2(sys.stdout.fileno(), 1)
    os.dup2(sys.stdout.fileno(), 2)
    while True:
        method, task = pipe.recv()
        pipe.send(getattr(worker, method)(task))


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
