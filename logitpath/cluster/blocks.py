"""Blocks on Dask. The block functions are the usual ones; Dask only maps and sums them.

Mapped blocks are a recipe, which a worker follows from the source on every pass. Those marked
`kept` stay in its memory as far as there is room. So nothing is spilled to disk, and Dask can redo
whatever a dead worker held.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, is_dataclass
from functools import reduce
from typing import Any

import cloudpickle
from dask.sizeof import sizeof
from distributed import Future, get_worker

from logitpath.blocks import Block, Blocks, Result, add
from logitpath.cluster.connection import client, cluster_errors, results
from logitpath.cluster.versions import require_same_code

KEPT_SHARE = 0.4  # of a worker's memory limit; Dask starts to spill at 0.6
# A task costs the scheduler about a millisecond, so one takes a bundle of blocks. The cut never
# depends on the cluster, so neither does the order of adding.
FEWEST_BUNDLES, LARGEST_BUNDLE = 16, 16

Step = tuple[Callable[..., Any], tuple[Any, ...]]


@dataclass
class Bundle:
    sources: Sequence[Any]
    kept: Sequence[Any] = ()  # the blocks after the first `done` steps of their recipe
    done: int = 0

    def __sizeof__(self) -> int:
        return _size(self.kept)

    def after(self, steps: Sequence[Step]) -> Iterator[Any]:
        for block in self.kept or self.sources:
            for function, args in steps[self.done :]:
                block = function(block, *args)
            yield block


@dataclass(eq=False)
class DaskBlocks(Blocks[Block]):
    count: int
    bundles: Sequence[Bundle | Future]
    steps: tuple[Step, ...] = ()

    @staticmethod
    def of(sources: Iterable[Result]) -> "DaskBlocks[Result]":
        sources = list(sources)
        size = max(1, min(len(sources) // FEWEST_BUNDLES, LARGEST_BUNDLE))
        bundles = [Bundle(sources[i : i + size]) for i in range(0, len(sources), size)]
        return DaskBlocks(len(sources), bundles)

    def __len__(self) -> int:
        return self.count

    def map(self, function: Callable[..., Result], *args: Any) -> "DaskBlocks[Result]":
        return DaskBlocks(self.count, self.bundles, (*self.steps, (function, args)))

    def cut(self, function: Callable[..., list[Block]], *args: Any) -> "DaskBlocks[Block]":
        return self

    def kept(self) -> "DaskBlocks[Block]":
        return DaskBlocks(self.count, self._submit(_keep), self.steps)

    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        return reduce(add, self.map(function, *args)._gather(_sum))

    def collect(self, function: Callable[..., Result], *args: Any) -> list[Result]:
        return [item for items in self.map(function, *args)._gather(_list) for item in items]

    def _gather(self, task: Callable[..., Any]) -> list[Any]:
        return results(self._submit(task))

    def _submit(self, task: Callable[..., Any]) -> list[Future]:
        with cluster_errors():
            require_same_code(client())
            # Sent once to each worker, not once for each task.
            steps = client().submit(cloudpickle.loads, cloudpickle.dumps(self.steps), pure=False)
            return client().map(task, self.bundles, [steps] * len(self.bundles), pure=False)


def _sum(bundle: Bundle, steps: Sequence[Step]) -> Any:
    return reduce(add, bundle.after(steps))


def _list(bundle: Bundle, steps: Sequence[Step]) -> list[Any]:
    return list(bundle.after(steps))


def _keep(bundle: Bundle, steps: Sequence[Step]) -> Bundle:
    worker, blocks, size = get_worker(), [], 0
    for block in bundle.after(steps):
        blocks.append(block)
        size += _size(block)
        limit = worker.memory_manager.memory_limit
        if limit and worker.state.nbytes + size > KEPT_SHARE * limit:
            return Bundle(bundle.sources)
    return Bundle(bundle.sources, blocks, len(steps))


def _size(thing: Any) -> int:
    if is_dataclass(thing):
        return sum(map(_size, vars(thing).values()))
    if isinstance(thing, tuple | list):
        return sum(map(_size, thing))
    return int(thing.estimated_size() if hasattr(thing, "estimated_size") else sizeof(thing))
