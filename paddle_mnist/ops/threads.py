"""Running numpy on every core. numpy releases the GIL, so plain threads are enough."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from math import sqrt
from typing import TypeVar

import numpy as np

from paddle_mnist.runtime import core_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# Handing work to a thread takes about as long as this many multiply-adds.
HANDOVER_COST = 4_000_000
# numpy copies rows that are shorter than its buffer. With its own 8,192, a step takes 5% longer.
BUFFER = 1024


class _Pool(ThreadPoolExecutor):
    def __init__(self) -> None:
        super().__init__(core_count(), thread_name_prefix="paddle_mnist")
        # Two teams at once could each hold some threads and wait for the rest.
        self.one_team = threading.Lock()


_pool = cache(_Pool)
if hasattr(os, "register_at_fork"):  # A forked child has the pool, but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`function` of each item, the first on this thread and the others beside it."""
    if len(items) == 1:
        return [function(items[0])]
    futures = [_pool().submit(function, item) for item in items[1:]]
    try:
        return [function(items[0]), *(future.result() for future in futures)]
    except BaseException:
        wait(futures, timeout=1)
        raise


def even_parts(length: int, cost: float) -> list[slice]:
    """Even parts of `range(length)`: one per core, or fewer if `cost` multiply-adds is little.

    Handovers take turns, so n parts take cost / n + (n - 1) × HANDOVER_COST. This n is the best.
    """
    parts = min(core_count(), length, round(sqrt(cost / HANDOVER_COST + 1 / 4)))
    if parts < 2:
        return [slice(0, length)]
    return [slice(*ends) for ends in pairwise(length * i // parts for i in range(parts + 1))]


def matmul(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`left @ right` for two matrices, split along the longer side of the result."""
    rows, columns = len(left), right.shape[1]
    parts = even_parts(max(rows, columns), left.size * columns)
    if len(parts) == 1:
        return np.matmul(left, right, out=out)
    product = np.empty((rows, columns), np.float32) if out is None else out
    if rows >= columns:
        in_parallel(lambda part: np.matmul(left[part], right, out=product[part]), parts)
    else:
        in_parallel(lambda part: np.matmul(left, right[:, part], out=product[:, part]), parts)
    return product


@contextmanager
def _with_short_buffers() -> Iterator[None]:
    before = np.setbufsize(BUFFER)  # For this thread alone.
    try:
        yield
    finally:
        np.setbufsize(before)


class Team:
    """The threads that each carry one share of a batch through the same layers."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._values: list[np.ndarray] = [np.empty(0)] * size
        self._sum = np.empty(0)

    def run(self, function: Callable[[int], Result]) -> list[Result]:
        """Call `function(member)` for all members at once."""
        function = _with_short_buffers()(function)
        if self.size == 1:
            return [function(0)]
        self._barrier = threading.Barrier(self.size, action=self._add_up)

        def guarded(member: int) -> Result:
            try:
                return function(member)
            except BaseException:
                self._barrier.abort()  # The others would wait for this member for ever.
                raise

        with _pool().one_team:
            return in_parallel(guarded, range(self.size))

    def sum(self, member: int, value: np.ndarray) -> np.ndarray:
        """Wait for every member's value, and return their sum."""
        if self.size == 1:
            return value
        self._values[member] = value
        self._barrier.wait()
        return self._sum

    def _add_up(self) -> None:
        self._sum = np.sum(self._values, axis=0)
