# SPDX-License-Identifier: GPL-3.0-or-later
"""Times auto_receiver and its peers on whole files, by all threads' CPU time."""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import analog, blocks, correntropy, digital, gr
from gnuradio import filter as filters
from gnuradio.correntropy.simulation import simulate_raw_link, white_noise
from timing import Samples

ECHOES: dict[str, Any] = {"delays": [0, 1.4], "gains": [1, 0.3j]}
NULL: dict[str, Any] = {"delays": [0, 1, 2], "gains": [0.407, 0.815, 0.407]}
# 2 ms and 1 Hz at 2,400 symbols a second.
HF_PATHS: dict[str, Any] = {"delays": [0, 4.8], "gains": [0.707] * 2, "doppler_spread": 1 / 2400}
HF_RUNS = (80, 32, 16, 32, 16, 32, 16, 32)  # known and unknown symbols, in turn
SPS = 4
CALL = 65_536  # samples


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


def link(name: str, sps: float, samples: int, spark_rate: float = 0) -> Samples:
    air = {"frequency": 0.1, "clock_error": 1e-4, "spark_rate": spark_rate, **ECHOES}
    return simulate_raw_link(name, int(samples / sps), sps=sps, snr_db=25, **air).samples


def nulled(samples: int) -> Samples:
    return simulate_raw_link("16qam", samples // SPS, snr_db=23, frequency=0.1, **NULL).samples


def noise(samples: int) -> Samples:
    return white_noise(np.random.default_rng(0), samples, True).astype(np.complex64)


def fading_frames(samples: int) -> tuple[Samples, Samples]:
    """8-PSK frames back to back at 25 dB, and the frame with NaN for its data."""
    rng, points = np.random.default_rng(0), correntropy.modulation_points("8psk")
    is_data = np.repeat(np.arange(len(HF_RUNS)) % 2, HF_RUNS)
    frame = np.where(is_data, np.nan, rng.choice(points, len(is_data)))
    sent = np.where(is_data, rng.choice(points, (samples // SPS // len(frame), len(frame))), frame)
    air = correntropy.radio_channel_cc(SPS, 1, frequency=0.03, **HF_PATHS)
    clean = air.process(sent.ravel().astype(np.complex64))
    return (clean + np.sqrt(SPS * 10**-2.5) * noise(len(clean))).astype(np.complex64), frame


@dataclass(frozen=True)
class TargetCase:
    title: str
    target: int
    """The ratio to the faster peer that it should reach."""
    samples: Samples
    constellation: str = "16qam"
    frame: Any = ()

    def receive(self) -> None:
        block = correntropy.auto_receiver_cc(self.constellation, SPS, 1, frame=self.frame)
        for start in range(0, len(self.samples), CALL):
            block.process(self.samples[start : start + CALL], bits=True)
            block.packets()
        block.flush(bits=True)


def target_rates(
    samples: int, tries: int, symtrack: Callable[[Samples, int], None]
) -> tuple[dict[str, float], list[tuple[TargetCase, float]]]:
    """The peers' best rates and ours. They take turns, so that a busy spell slows all alike."""
    fading, frame = fading_frames(samples // 16)
    cases = [
        TargetCase("16-QAM, locked", 10, link("16qam", SPS, samples)),
        TargetCase("16-QAM, 2% sparks", 4, link("16qam", SPS, samples // 2, 0.02)),
        TargetCase("Searching noise for 16-QAM", 3, noise(samples // 2)),
        TargetCase("16-QAM on a deep null", 1, nulled(samples // 8)),
        TargetCase("8-PSK frames, HF fading", 1, fading, "8psk", frame),
    ]
    # The peers get the easy signal, since a large spark can hang symbol_sync_cc.
    easy = cases[0].samples[: samples // 8]
    with tempfile.NamedTemporaryFile() as file:
        easy.tofile(file.name)
        peers: dict[str, Callable[[], object]] = {
            "GNU Radio's chain": partial(flowgraph, Path(file.name), partial(stock_chain, SPS)),
            "liquid-dsp symtrack": partial(symtrack, easy, SPS),
        }
        runs = [(run, len(easy)) for run in peers.values()]
        runs += [(case.receive, len(case.samples)) for case in cases]
        rounds = [[size / cpu_seconds(run) / 1e6 for run, size in runs] for _ in range(tries)]
    best = np.max(rounds, axis=0).tolist()
    ours = best[len(peers) :]
    return dict(zip(peers, best, strict=False)), list(zip(cases, ours, strict=True))


def captures(samples: int) -> Iterator[tuple[str, str, float, Samples]]:
    """Each one's title, constellation, samples a symbol and samples."""
    yield "16-QAM", "16qam", SPS, (qam := link("16qam", SPS, samples))
    yield "16-QAM", "16qam", 100, link("16qam", 100, samples)
    yield "16-QAM on a deep null", "16qam", SPS, nulled(samples // 4)
    yield "OQPSK", "oqpsk", SPS, link("oqpsk", SPS, samples)
    yield "Searching noise for 16-QAM", "16qam", SPS, noise(samples // 4)
    yield "Searching noise for OQPSK", "oqpsk", SPS, noise(samples // 4)
    yield "16-QAM that was called 8-PSK", "8psk", SPS, qam[: samples // 16]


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
