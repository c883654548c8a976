"""Rows in blocks. Every pass over the data is a function of one block, mapped and summed.

Block functions are pure and can be pickled, so the same ones run on Dask. Blocks are cut by the
data's shape, never by the number of cores, and summed in order, so results are reproducible.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, reduce
from typing import Any, Generic, TypeVar

import numpy as np

Block = TypeVar("Block")
Result = TypeVar("Result")


def add(left: Any, right: Any) -> Any:
    """Tuples add by position, dicts by key, and all else with `+`."""
    if isinstance(left, tuple):
        return tuple(map(add, left, right))
    if isinstance(left, dict):
        return left | {key: add(left[key], v) if key in left else v for key, v in right.items()}
    return left + right


def joined(parts: Iterable[Iterable[Any]]) -> list[Any]:
    """Each block's arrays, end to end by position. What they give as None stays None."""
    return [None if a[0] is None else np.concatenate(a) for a in zip(*parts, strict=True)]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    # One pool for each process, since threads do not survive a fork.
    return ThreadPoolExecutor(cores())


class Blocks(Generic[Block]):
    """Blocks held in memory, worked on by threads. Block functions must not use Blocks."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._blocks = list(blocks)

    def __len__(self) -> int:
        return len(self._blocks)

    def map(self, function: Callable[..., Result], *args: Any) -> "Blocks[Result]":
        """New blocks, which stay where the rows are."""
        return Blocks(self._each(function, args))

    def cut(self, function: Callable[..., list[Block]], *args: Any) -> "Blocks[Block]":
        """A lone block in pieces, so that threads can share it."""
        return Blocks(function(self._blocks[0], *args)) if len(self) == 1 else self

    def kept(self) -> "Blocks[Block]":
        """The same blocks, to be read many times. On Dask, others are made for each pass."""
        return self

    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        """The blocks' results, added up with `add`."""
        return reduce(add, self._each(function, args))

    def collect(self, function: Callable[..., Result], *args: Any) -> list[Result]:
        """Each block's result, in order. Keep them small: on Dask they cross the network."""
        return list(self._each(function, args))

    def _each(self, function: Callable[..., Result], args: tuple[Any, ...]) -> Iterator[Result]:
        if len(self._blocks) == 1:
            return iter([function(self._blocks[0], *args)])
        return _shared_out(lambda block: function(block, *args), self._blocks)


class Remade(Blocks[Any]):
    """Blocks that take no memory until they are `kept`: as on Dask, each pass makes them anew."""

    def __init__(self, blocks: Iterable[Any], make: Callable[[Any], Any]) -> None:
        super().__init__(blocks)
        self._make = make

    def map(self, function: Callable[..., Result], *args: Any) -> "Remade":
        return Remade(self._blocks, lambda block: function(self._make(block), *args))

    def cut(self, function: Callable[..., list[Any]], *args: Any) -> "Remade":
        return self

    def kept(self) -> Blocks[Any]:
        return Blocks(super()._each(self._make, ()))

    def _each(self, function: Callable[..., Result], args: tuple[Any, ...]) -> Iterator[Result]:
        return super()._each(self.map(function, *args)._make, ())


def _shared_out(work: Callable[[Block], Result], blocks: list[Block]) -> Iterator[Result]:
    """Results in order. The caller works too: waking a thread takes as long as a short pass."""
    waiting = deque(enumerate(blocks))
    done: dict[int, Result] = {}

    def work_on_one() -> bool:
        try:
            position, block = waiting.popleft()
        except IndexError:
            return False
        done[position] = work(block)
        return True

    def work_on_all() -> None:
        while work_on_one():
            pass

    count = min(cores(), len(blocks)) - 1
    helpers = [_threads(os.getpid()).submit(work_on_all) for _ in range(count)]
    try:
        for position in range(len(blocks)):
            while position not in done:
                if not work_on_one():
                    for helper in helpers:
                        if not helper.cancel():
                            helper.result()  # raises what the work raised
            yield done.pop(position)
    finally:
        waiting.clear()
