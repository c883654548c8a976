"""Join the Dask scheduler that the user names, or start a cluster on this machine."""

import atexit
import logging
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, LocalCluster, wait
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError

from logitpath.blocks import cores
from logitpath.cluster.versions import require_same_code
from logitpath.errors import UserError

PATIENCE_SECONDS = 10
LOCAL_SETTINGS = {
    # By default a worker returns freed memory at once, so that every block pays for fresh pages.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**27,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
    "distributed.nanny.pre-spawn-environ.POLARS_MAX_THREADS": 1,
    "distributed.worker.profile.enabled": False,
}


@cache
def client() -> Client:
    address = os.environ.get("DASK_SCHEDULER_ADDRESS")
    return _joined(address) if address else _local()


def _local() -> Client:
    scratch = tempfile.TemporaryDirectory(prefix="logitpath-dask-")
    dask.config.set(LOCAL_SETTINGS)
    cluster = LocalCluster(
        n_workers=cores(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=scratch.name,
        silence_logs=logging.CRITICAL,
    )
    local = Client(cluster, set_as_default=False)
    for close in (scratch.cleanup, cluster.close, local.close):  # They run last to first.
        atexit.register(close)
    return local


def _joined(address: str) -> Client:
    try:
        return Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No Dask scheduler answers at {address}. Start it, or unset DASK_SCHEDULER_ADDRESS "
            "to use this machine."
        ) from None


def results(futures: list[Future]) -> list[Any]:
    """Dask would wait for ever for a worker to join; this waits only while there is one."""
    with cluster_errors(), client().as_current():
        while True:
            with suppress(TimeoutError):
                wait(futures, timeout=PATIENCE_SECONDS)
            require_same_code(client())
            failed = any(future.status == "error" for future in futures)
            if failed or all(future.done() for future in futures):
                return client().gather(futures)  # raises the error, if there is one
            try:
                client().wait_for_workers(1, timeout=PATIENCE_SECONDS)
            except TimeoutError:
                raise UserError("The Dask scheduler has no workers. Start some.") from None


@contextmanager
def cluster_errors() -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise UserError("Dask's workers keep dying. Give each of them more memory.") from None
    except (CancelledError, CommClosedError, ClosedClientError):
        raise UserError("The Dask scheduler went away. Start it, and run this again.") from None
