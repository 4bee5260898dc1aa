# SPDX-License-Identifier: GPL-3.0-or-later
"""Times auto_receiver and GNU Radio's own chain on whole files, by all threads' CPU time."""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import analog, blocks, correntropy, digital, gr
from gnuradio import filter as filters
from gnuradio.correntropy.simulation import simulate_raw_link, white_noise
from timing import Samples

ECHOES: dict[str, Any] = {"delays": [0, 1.4], "gains": [1, 0.3j]}


def cpu_seconds(run: Callable[[], object]) -> float:
    def used() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    began = used()
    run()
    return used() - began


def flowgraph(path: Path, make_chain: Callable[[], list[Any]]) -> None:
    graph, size = gr.top_block(), gr.sizeof_gr_complex
    graph.connect(blocks.file_source(size, str(path)), *make_chain(), blocks.null_sink(size))
    graph.run()


def stock_chain(sps: float) -> list[Any]:
    """With no search for the carrier."""
    pulse = filters.firdes.root_raised_cosine(1, sps, 1, 0.35, int(11 * sps) | 1)
    decimation = max(1, int(sps / 4))
    sps /= decimation
    rule = digital.adaptive_algorithm_cma(digital.constellation_qpsk().base(), 1e-3, 1)
    return [
        analog.agc_cc(),
        filters.fir_filter_ccf(decimation, pulse),
        digital.symbol_sync_cc(digital.TED_GARDNER, sps, 0.01, 1, 1.1 / sps, 0.002 * sps, 2),
        digital.linear_equalizer(21, 2, rule.base()),
        digital.costas_loop_cc(0.005, 4),
    ]


def command(path: Path, name: str, sps: float) -> None:
    words = ["equalize", str(path), "/dev/null", "-c", name, "--symbol-rate", "1"]
    words += ["--sample-rate", str(sps)]
    subprocess.run([sys.executable, "-m", "gr_correntropy", *words], capture_output=True)


def captures(samples: int) -> Iterator[tuple[str, str, float, Samples]]:
    """Each one's title, constellation, samples a symbol and samples."""

    def link(name: str, sps: float) -> Samples:
        air = {"frequency": 0.1, "clock_error": 1e-4, **ECHOES}
        return simulate_raw_link(name, int(samples / sps), sps=sps, snr_db=25, **air).samples

    yield "16-QAM", "16qam", 4, (qam := link("16qam", 4))
    yield "16-QAM", "16qam", 100, link("16qam", 100)
    null: dict[str, Any] = {"delays": [0, 1, 2], "gains": [0.407, 0.815, 0.407]}
    nulled = simulate_raw_link("16qam", samples // 16, snr_db=23, frequency=0.1, **null)
    yield "16-QAM on a deep null", "16qam", 4, nulled.samples
    yield "OQPSK", "oqpsk", 4, link("oqpsk", 4)
    noise = white_noise(np.random.default_rng(0), samples // 4, True).astype(np.complex64)
    yield "Searching noise for 16-QAM", "16qam", 4, noise
    yield "Searching noise for OQPSK", "oqpsk", 4, noise
    yield "16-QAM that was called 8-PSK", "8psk", 4, qam[: samples // 16]


def rates(samples: int, with_command: bool) -> Iterator[tuple[str, float, list[float]]]:
    """Million samples a second through process(), a flowgraph, the command and the stock chain."""
    for title, name, sps, x in captures(samples):
        with tempfile.TemporaryDirectory() as folder:
            x.tofile(path := Path(folder, "capture.cf32"))
            make = partial(correntropy.auto_receiver_cc, name, sps, 1)
            runs: list[Callable[[], object] | None] = [
                partial(make().process, x),
                partial(flowgraph, path, partial(lambda make: [make()], make)),
                partial(command, path, name, sps) if with_command else None,
                partial(flowgraph, path, partial(stock_chain, sps)),
            ]
            yield title, sps, [len(x) / cpu_seconds(run) / 1e6 if run else np.nan for run in runs]
