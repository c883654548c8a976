import os
import signal
from contextlib import closing

import psutil

from logitpath.sweep.pool import Pool


class Worker:
    def process(self, _):
        return os.getpid()


def test_a_worker_that_dies_while_idle_fails_one_task_and_is_replaced():
    with closing(Pool(Worker(), 1, lambda: None)) as pool:
        ((_, first),) = pool.map("process", [0])
        os.kill(first, signal.SIGKILL)
        psutil.wait_procs([p for p in psutil.Process().children(True) if p.pid == first])
        (_, lost), (_, second) = pool.map("process", [1, 2])
    assert lost is None and second not in (None, first)
