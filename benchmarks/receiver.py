# SPDX-License-Identifier: GPL-3.0-or-later
"""Times auto_receiver and its peers on whole files, by all threads' CPU time."""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from captures import Capture
from gnuradio import analog, blocks, digital, gr
from gnuradio import filter as filters
from timing import Samples, simd_target

CALL = 65_536  # samples
SHORT_CALL = 4096
Run = Callable[[], object]


def cpu_seconds(run: Run) -> float:
    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    began = used()
    run()
    return used() - began


def best_rates(runs: list[tuple[Run, Samples]], tries: int) -> list[float]:
    """In million samples a second. They take turns, so that a busy spell slows all alike."""
    rounds = [[len(x) / cpu_seconds(run) / 1e6 for run, x in runs] for _ in range(tries)]
    return [float(rate) for rate in np.max(rounds, axis=0)]


@contextmanager
def saved(samples: Samples) -> Iterator[str]:
    with tempfile.NamedTemporaryFile(suffix=".cf32") as file:
        samples.tofile(file.name)
        yield file.name


def process(capture: Capture, target: str = "") -> None:
    with simd_target(target):
        block = capture.receiver()
        for start in range(0, len(capture.samples), CALL):
            block.process(capture.samples[start : start + CALL], bits=True)
            block.packets()
        block.flush(bits=True)


def flowgraph(capture: Capture, path: str) -> None:
    graph, block = gr.top_block(), capture.receiver()
    graph.connect(blocks.file_source(gr.sizeof_gr_complex, path), block)
    for port in range(3):
        size = block.output_signature().sizeof_stream_item(port)
        graph.connect((block, port), blocks.null_sink(size))
    graph.run()


def command(capture: Capture, path: str) -> None:
    words = ["equalize", path, "/dev/null", "-c", capture.constellation, "--symbol-rate", "1"]
    words += ["--sample-rate", str(capture.sps)]
    subprocess.run([sys.executable, "-m", "gr_correntropy", *words], capture_output=True)


def stock_chain(sps: float, path: str) -> None:
    """With no search for the carrier."""
    pulse = filters.firdes.root_raised_cosine(1, sps, 1, 0.35, int(11 * sps) | 1)
    decimation = max(1, int(sps / 4))
    sps /= decimation
    rule = digital.adaptive_algorithm_cma(digital.constellation_qpsk().base(), 1e-3, 1)
    chain: list[Any] = [
        blocks.file_source(gr.sizeof_gr_complex, path),
        analog.agc_cc(),
        filters.fir_filter_ccf(decimation, pulse),
        digital.symbol_sync_cc(digital.TED_GARDNER, sps, 0.01, 1, 1.1 / sps, 0.002 * sps, 2),
        digital.linear_equalizer(21, 2, rule.base()),
        digital.costas_loop_cc(0.005, 4),
        blocks.null_sink(gr.sizeof_gr_complex),
    ]
    graph = gr.top_block()
    graph.connect(*chain)
    graph.run()


def longest_call(capture: Capture, tries: int) -> float:
    """In seconds. Each call counts with its quickest try, which leaves out the host's hiccups."""

    def seconds_of_calls() -> Iterator[float]:
        block = capture.receiver()
        for start in range(0, len(capture.samples), SHORT_CALL):
            began = time.thread_time()
            block.process(capture.samples[start : start + SHORT_CALL], bits=True)
            yield time.thread_time() - began

    return float(np.min([list(seconds_of_calls()) for _ in range(tries)], axis=0).max())


def interface_rates(capture: Capture, easy: Samples, tries: int, with_command: bool) -> list[float]:
    """Through the stock chain, which gets `easy`, process(), a flowgraph and the command."""
    x = capture.samples
    with saved(x) as path, saved(easy) as easy_path:
        ours = [partial(process, capture), partial(flowgraph, capture, path)]
        ours += [partial(command, capture, path)] if with_command else []
        stock = partial(stock_chain, capture.sps, easy_path)
        return best_rates([(stock, easy), *((run, x) for run in ours)], tries)
