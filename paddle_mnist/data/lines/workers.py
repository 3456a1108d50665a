"""Writing lines in other processes, while this one trains. It is Python work, so threads can't."""

import signal
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import ceil

import cv2
from loky import ProcessPoolExecutor

from paddle_mnist.data.lines.writer import LineWriter
from paddle_mnist.data.samples import Samples
from paddle_mnist.runtime import STOP_SIGNALS, core_count

CORES_FED = 4  # One worker writes lines about as fast as so many cores learn from them.
FIRST_BATCHES = 10  # are written here: a shorter run would be over before a worker had started.
IDLE_SECONDS = 60  # Then a worker ends, so that none outlives a run that was killed.

_writer: LineWriter  # A worker's own copy.


def written_ahead(writer: LineWriter, batches: Iterable[Sequence[int]]) -> Iterator[Samples]:
    """The lines of each batch of line numbers, in order."""
    batches, workers = iter(batches), ceil(core_count() / CORES_FED)
    yield from map(writer.lines, islice(batches, FIRST_BATCHES if core_count() > 1 else None))
    pool = ProcessPoolExecutor(workers, timeout=IDLE_SECONDS, initializer=_start, initargs=[writer])
    with pool:  # It starts no process until it is given work.
        waiting: deque = deque()
        for numbers in batches:
            waiting.append(pool.submit(_write, numbers))
            if len(waiting) > 2 * workers:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def _start(writer: LineWriter) -> None:
    global _writer
    _writer = writer
    cv2.setNumThreads(1)
    for number in STOP_SIGNALS:  # They may reach every process. The trainer saves, then ends us.
        signal.signal(number, signal.SIG_IGN)


def _write(numbers: Sequence[int]) -> Samples:
    return _writer.lines(numbers)
