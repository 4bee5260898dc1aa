"""Streams of arrays: overlapping their stages, cutting them to size, and running blocks on them."""

from __future__ import annotations

import itertools
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from gnuradio import gr
from gnuradio.correntropy.blocks.base import BUFFER_ITEMS, StreamBlock
from gnuradio.correntropy.scoring import Array

_CHUNKS_AHEAD = 4


def in_background(chunks: Iterable[Array]) -> Iterator[Array]:
    """Yield `chunks`, which another thread makes a few ahead. Its exception is raised here."""
    ready: queue.Queue[Array | Exception | None] = queue.Queue(_CHUNKS_AHEAD)

    def produce() -> None:
        try:
            for chunk in chunks:
                ready.put(chunk)
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=produce, daemon=True).start()
    while (item := ready.get()) is not None:
        if isinstance(item, Exception):
            raise item
        yield item


def out_of_line(consume: Callable[[Array], object], chunks: Iterable[Array]) -> None:
    """Hand each chunk to `consume` on another thread, while this one makes the next."""
    with ThreadPoolExecutor(1) as worker:
        waiting: deque[Future[object]] = deque()
        for chunk in chunks:
            waiting.append(worker.submit(consume, chunk))
            if len(waiting) > _CHUNKS_AHEAD:
                waiting.popleft().result()
        for job in waiting:
            job.result()


def in_multiples(chunks: Iterable[Array], size: int) -> Iterator[Array]:
    """Yield the same samples in whole multiples of `size`, and then any that are left."""
    left: Array = np.empty(0, np.float32)
    for chunk in chunks:
        samples = np.concatenate([left, chunk]) if len(left) else chunk
        whole = len(samples) - len(samples) % size
        left = samples[whole:]
        if whole:
            yield samples[:whole]
    if len(left):
        yield left


def followed_by_zeros(chunks: Iterable[Array], count: int, dtype: Any) -> Iterator[Array]:
    """Yield `chunks` and then `count` zeros, which push a filter's tail out."""
    return itertools.chain(chunks, [np.zeros(count, dtype)] if count else [])


def without_first(chunks: Iterable[Array], count: int) -> Iterator[Array]:
    """Yield all but the first `count` samples."""
    for chunk in chunks:
        if count < len(chunk):
            yield chunk[count:]
        count = max(0, count - len(chunk))


class _Inlet(StreamBlock):
    def __init__(self, dtype: Any) -> None:
        super().__init__(None, [dtype])
        self.chunks: queue.Queue[Array | None] = queue.Queue(2)
        self._rest: Array | None = np.empty(0, dtype)

    def work(self, _: list[Array], output_items: list[Array]) -> int:
        if self._rest is not None and not len(self._rest):
            try:
                # The wait is short so that the flowgraph can be stopped.
                self._rest = self.chunks.get(timeout=0.1)
            except queue.Empty:
                return 0
        if self._rest is None:
            return -1
        count = min(len(self._rest), len(output_items[0]))
        output_items[0][:count], self._rest = self._rest[:count], self._rest[count:]
        return count


class _Outlet(StreamBlock):
    def __init__(self, dtypes: Sequence[Any]) -> None:
        super().__init__(list(dtypes), None)
        self._arrived: queue.SimpleQueue[list[Array]] = queue.SimpleQueue()

    def work(self, input_items: list[Array], _: list[Array]) -> int:
        self._arrived.put([items.copy() for items in input_items])
        return len(input_items[0])

    def collect(self) -> Iterator[list[Array]]:
        pieces = [self._arrived.get() for _ in range(self._arrived.qsize())]
        if pieces:
            yield [np.concatenate(port) for port in zip(*pieces, strict=True)]


def through_block(
    block: Any, chunks: Iterable[Array], dtypes: Sequence[Any]
) -> Generator[list[Array], None, None]:
    """Stream `chunks` through a GNU Radio block, and yield an array for each of its outputs.

    `dtypes` are the outputs' types; the input has the first of them.
    """
    top, inlet, outlet = gr.top_block(), _Inlet(dtypes[0]), _Outlet(dtypes)
    top.connect(inlet, block)
    for port in range(len(dtypes)):
        block.set_min_output_buffer(port, BUFFER_ITEMS)
        top.connect((block, port), (outlet, port))
    top.start()
    try:
        for chunk in chunks:
            inlet.chunks.put(chunk)
            yield from outlet.collect()
        inlet.chunks.put(None)
        top.wait()
        yield from outlet.collect()
    finally:
        top.stop()
        top.wait()
