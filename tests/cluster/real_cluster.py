"""A `dask scheduler` and its workers on loopback, started as a user starts them."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]
    start: Callable


@contextmanager
def real_cluster(workers=2, memory="1GB"):
    started = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:

        def start(*words, **variables):
            command = [Path(sys.executable).with_name("dask"), *words, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": folder} | variables
            started.append(
                subprocess.Popen(
                    command, cwd=folder, env=environment, start_new_session=True, **quiet
                )
            )
            return started[-1]

        try:
            file = Path(folder, "scheduler.json")
            start("scheduler", "--port", "0", "--scheduler-file", file)
            while not (file.exists() and file.read_text().endswith("}")):
                assert started[0].poll() is None
                time.sleep(0.05)
            address = json.loads(file.read_text())["address"]
            for _ in range(workers):
                start("worker", address, "--nthreads", "1", "--memory-limit", memory)
            yield Cluster(address, started[0], started[1:], start)
        finally:
            for process in started:
                kill(process)


def kill(process):
    """With its children, so that a worker's nanny cannot restart it."""
    if process.poll() is None:
        with suppress(ProcessLookupError):  # It may be ending by itself.
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
