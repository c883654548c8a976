"""Blocks on Dask. The block functions are the usual ones; Dask only maps and sums them.

Mapped blocks are a recipe, which a worker follows from the source on every pass. Blocks that are
used again, and fit, stay in the workers' memory. So nothing is spilled, and Dask can redo whatever
a dead worker held.
"""

import atexit
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, is_dataclass
from functools import cache, reduce
from typing import Any, ClassVar
from weakref import WeakSet

import cloudpickle
from dask.sizeof import sizeof
from distributed import Client, Future, KilledWorker, LocalCluster

from logitpath.blocks import Block, Blocks, Result, add, cores
from logitpath.errors import UserError

PATIENCE_SECONDS = 10
KEPT_SHARE = 0.4  # of the workers' memory
# A task costs the scheduler about a millisecond, so one takes a bundle of blocks.
FEWEST_BUNDLES, LARGEST_BUNDLE = 16, 16

Step = tuple[Callable[..., Any], tuple[Any, ...]]


@dataclass
class Bundle:
    blocks: Sequence[Any]

    def __sizeof__(self) -> int:
        return sum(map(_size, self.blocks))


class DaskBlocks(Blocks[Block]):
    _kept: ClassVar["WeakSet[DaskBlocks[Any]]"] = WeakSet()

    def __init__(
        self, sources: Iterable[Any] = (), origin: "tuple[DaskBlocks[Any], Step] | None" = None
    ) -> None:
        super().__init__(sources)
        self._origin = origin
        self._futures: list[Future] = []
        self._bytes = 0  # known after the first pass

    def __len__(self) -> int:
        return len(self._origin[0] if self._origin else self._blocks)

    def map(self, function: Callable[..., Result], *args: Any) -> "DaskBlocks[Result]":
        return DaskBlocks(origin=(self, (function, args)))

    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        return reduce(add, self._pass((function, args), summed=True))

    def collect(self, function: Callable[..., Result], *args: Any) -> list[Result]:
        return [item for items in self._pass((function, args), summed=False) for item in items]

    def _pass(self, last: Step, summed: bool) -> list[Any]:
        if self._bytes and not self._futures and self._fits():
            self._futures = self._submit(_keep)
            self._kept.add(self)
        try:
            sizes, results = zip(*client().gather(self._submit(_apply, last, summed)), strict=True)
        except KilledWorker:
            raise UserError("Dask's workers keep dying. Give each of them more memory.") from None
        except (CancelledError, ConnectionError):
            raise UserError("The Dask scheduler went away. Start it, and run this again.") from None
        self._bytes = sum(sizes)
        return list(results)

    def _fits(self) -> bool:
        return sum(kept._bytes for kept in (self, *self._kept)) < KEPT_SHARE * _memory()

    def _submit(self, task: Callable[..., Any], *args: Any) -> list[Future]:
        bundles, steps = self._recipe()
        # Sent once to each worker, not once for each task.
        job = client().submit(cloudpickle.loads, cloudpickle.dumps((steps, *args)), pure=False)
        return client().map(task, bundles, [job] * len(bundles), pure=False)

    def _recipe(self) -> tuple[Sequence[Any], list[Step]]:
        if self._futures:
            return self._futures, []
        if self._origin:
            bundles, steps = self._origin[0]._recipe()
            return bundles, [*steps, self._origin[1]]
        size = max(1, min(len(self) // FEWEST_BUNDLES, LARGEST_BUNDLE))
        return [Bundle(self._blocks[i : i + size]) for i in range(0, len(self), size)], []


def _made(bundle: Bundle, steps: list[Step]) -> Iterator[Any]:
    for block in bundle.blocks:
        for function, args in steps:
            block = function(block, *args)
        yield block


def _keep(bundle: Bundle, job: tuple[list[Step]]) -> Bundle:
    return Bundle(list(_made(bundle, *job)))


def _apply(bundle: Bundle, job: tuple[list[Step], Step, bool]) -> tuple[int, Any]:
    """The blocks' size, and the sum or the list of their results."""
    steps, (function, args), summed = job
    size, results = 0, []
    for block in _made(bundle, steps):
        size += _size(block)
        results.append(function(block, *args))
        if summed:
            results = [reduce(add, results)]
    return size, results[0] if summed else results


def _size(thing: Any) -> int:
    if is_dataclass(thing):
        return sum(map(_size, vars(thing).values()))
    if isinstance(thing, tuple):
        return sum(map(_size, thing))
    return int(thing.estimated_size() if hasattr(thing, "estimated_size") else sizeof(thing))


@cache
def _memory() -> int:
    workers = client().scheduler_info(n_workers=-1)["workers"]
    return sum(worker["memory_limit"] for worker in workers.values())


@cache
def client() -> Client:
    """Of the scheduler at DASK_SCHEDULER_ADDRESS, or of a cluster of this process's own."""
    if address := os.environ.get("DASK_SCHEDULER_ADDRESS"):
        return _joined(address)
    scratch = tempfile.TemporaryDirectory(prefix="logitpath-dask-")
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
        joined = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"No Dask scheduler answers at {address}. Start it, or unset DASK_SCHEDULER_ADDRESS "
            "to use this machine."
        ) from None
    try:
        joined.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError:
        raise UserError(f"The Dask scheduler at {address} has no workers. Start some.") from None
    return joined
