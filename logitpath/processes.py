"""Many like tasks on all the cores. The caller works too, and never waits for a process.

loky's processes, unlike the standard library's, do not run the user's script again.
"""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from logitpath.blocks import cores

Result = TypeVar("Result")

WORTH_STARTING = 1.0  # seconds of work left; a new process spends half of that on imports
IDLE_SECONDS = 10  # after which a process ends, as it must if the caller was killed

_work: Any = None


def shared_out(work: Callable[[int], Result], count: int) -> Iterator[tuple[int, Result]]:
    """Each number below `count` with its result, in any order. `work` must be pure."""
    waiting, quickest = deque(range(count)), float("inf")
    while waiting:
        task, started = waiting.popleft(), time.perf_counter()
        yield task, work(task)
        quickest = min(quickest, time.perf_counter() - started)
        # The first task may have paid for imports.
        if task and cores() > 1 and quickest * (len(waiting) - 1) > WORTH_STARTING:
            yield from _with_processes(work, waiting)
            return


def _with_processes(
    work: Callable[[int], Result], tasks: deque[int]
) -> Iterator[tuple[int, Result]]:
    """The processes start from the last task and the caller from the first, until they meet."""
    from loky import ProcessPoolExecutor

    helpers = min(cores(), len(tasks)) - 1
    pool = ProcessPoolExecutor(
        helpers,
        timeout=IDLE_SECONDS,
        initializer=_receive,
        initargs=(pickle.dumps(work),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    handed: dict[int, Any] = {}
    try:
        while tasks or handed:
            # Enough to keep them busy while the caller is at a task of its own.
            while tasks and len(handed) < 3 * helpers:
                task = tasks.pop()
                handed[task] = pool.submit(_do, task)
            task = tasks.popleft() if tasks else handed.popitem()[0]
            yield task, work(task)
            for task in [task for task, future in handed.items() if future.done()]:
                yield task, handed.pop(task).result()
    finally:
        pool.shutdown(kill_workers=True)


def _receive(pickled: bytes) -> None:
    global _work
    _work = pickle.loads(pickled)


def _do(task: int) -> Any:
    return _work(task)
