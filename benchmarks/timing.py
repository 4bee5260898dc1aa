# SPDX-License-Identifier: GPL-3.0-or-later
"""The two clocks. Each returns the best of several tries, in million input samples a second."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio import blocks, correntropy, gr
from numpy.typing import NDArray

Samples = NDArray[Any]


@contextmanager
def simd_target(name: str) -> Iterator[None]:
    """Use that instruction set, or with no name the best."""
    best = correntropy.simd_target()
    correntropy.set_simd_target(name or best)
    try:
        yield
    finally:
        correntropy.set_simd_target(best)


def _repeating(samples: Samples) -> Any:
    """A file source, because a vector source copies item by item and would take a core."""
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file.name)
        return blocks.file_source(samples.itemsize, file.name, True)


@dataclass(frozen=True)
class Timer:
    seconds: float
    """The least length of one try."""
    tries: int
    length: int
    """The samples in a test signal, and so in the longest call."""

    def calls(self, process: Callable[..., Any], inputs: Sequence[Samples], size: int = 0) -> float:
        """Time calls of `size` samples by this thread's CPU time. 0 is as long as fits in a try."""
        size = size or self._fitting_size(process, inputs)
        calls_a_batch = min(max(1, 65536 // size), len(inputs[0]) // size)
        starts = range(0, calls_a_batch * size, size)
        batch = [[samples[start : start + size] for samples in inputs] for start in starts]

        def one_try() -> float:
            began, done = time.thread_time(), 0
            while (elapsed := time.thread_time() - began) < self.seconds:
                for arguments in batch:
                    process(*arguments)
                done += calls_a_batch * size
            return done / elapsed / 1e6

        return max(one_try() for _ in range(self.tries))

    def _fitting_size(self, process: Callable[..., Any], inputs: Sequence[Samples]) -> int:
        probe, began = 2048, time.thread_time()
        process(*(samples[:probe] for samples in inputs))
        fitting = probe * 4 * self.seconds / (time.thread_time() - began)
        return int(np.clip(fitting, probe, len(inputs[0])))

    def flowgraph(self, block: Any, inputs: Sequence[Samples], output_size: int = 0) -> float:
        """Time a block between repeating sources and a null sink, by the wall clock."""
        graph = gr.top_block()
        for port, samples in enumerate(inputs):
            graph.connect(_repeating(samples[: 1 << 17]), (block, port))
        graph.connect(block, blocks.null_sink(output_size or inputs[0].itemsize))
        count = block.nitems_read if inputs else block.nitems_written

        def one_try() -> float:
            began, before = time.perf_counter(), count(0)
            time.sleep(4 * self.seconds)
            return float((count(0) - before) / (time.perf_counter() - began) / 1e6)

        graph.start()
        try:
            while count(0) == 0:
                time.sleep(0.001)
            return max(one_try() for _ in range(self.tries))
        finally:
            graph.stop()
            graph.wait()
