"""Streams of arrays: overlapping their stages, and cutting them to size."""

from __future__ import annotations

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from gnuradio.correntropy.scoring import Array

_CHUNKS_AHEAD = 4
_Chunk = TypeVar("_Chunk")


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


def out_of_line(consume: Callable[[_Chunk], object], chunks: Iterable[_Chunk]) -> None:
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


def without_first(chunks: Iterable[Array], count: int) -> Iterator[Array]:
    """Yield all but the first `count` samples."""
    for chunk in chunks:
        if count < len(chunk):
            yield chunk[count:]
        count = max(0, count - len(chunk))
