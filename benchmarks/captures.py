# SPDX-License-Identifier: GPL-3.0-or-later
"""The raw captures on which auto_receiver is timed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.simulation import simulate_raw_link, white_noise
from timing import Samples

ECHOES: dict[str, Any] = {"delays": [0, 1.4], "gains": [1, 0.3j]}
NULL: dict[str, Any] = {"delays": [0, 1, 2], "gains": [0.407, 0.815, 0.407]}
# 2 ms and 1 Hz at 2,400 symbols a second.
HF_PATHS: dict[str, Any] = {"delays": [0, 4.8], "gains": [0.707] * 2, "doppler_spread": 1 / 2400}
HF_RUNS = (80, 32, 16, 32, 16, 32, 16, 32)  # known and unknown symbols, in turn
SPS = 4
SHORT_SYMBOLS = 5000


@dataclass(frozen=True)
class Capture:
    title: str
    samples: Samples
    constellation: str = "16qam"
    sps: float = SPS
    frame: Any = ()

    def receiver(self) -> Any:
        return correntropy.auto_receiver_cc(self.constellation, self.sps, 1, frame=self.frame)


def link(samples: int, name: str = "16qam", sps: float = SPS, spark_rate: float = 0) -> Capture:
    air = {"frequency": 0.1, "clock_error": 1e-4, "spark_rate": spark_rate, **ECHOES}
    x = simulate_raw_link(name, int(samples / sps), sps=sps, snr_db=25, **air).samples
    title = name.upper().replace("QAM", "-QAM") + (f", {spark_rate:.0%} sparks" * bool(spark_rate))
    return Capture(title, x, name, sps)


def nulled(samples: int) -> Capture:
    x = simulate_raw_link("16qam", samples // SPS, snr_db=23, frequency=0.1, **NULL).samples
    return Capture("16-QAM on a deep null", x)


def noise(samples: int) -> Capture:
    x = white_noise(np.random.default_rng(0), samples, True).astype(np.complex64)
    return Capture("Searching noise for 16-QAM", x)


def fading_frames(samples: int) -> Capture:
    """Back to back, at 25 dB."""
    rng, points = np.random.default_rng(0), correntropy.modulation_points("8psk")
    is_data = np.repeat(np.arange(len(HF_RUNS)) % 2, HF_RUNS)
    frame = np.where(is_data, np.nan, rng.choice(points, len(is_data)))
    sent = np.where(is_data, rng.choice(points, (samples // SPS // len(frame), len(frame))), frame)
    air = correntropy.radio_channel_cc(SPS, 1, frequency=0.03, **HF_PATHS)
    clean = air.process(sent.ravel().astype(np.complex64))
    x = clean + np.sqrt(SPS * 10**-2.5) * noise(len(clean)).samples
    return Capture("8-PSK frames, HF fading", x.astype(np.complex64), "8psk", frame=frame)


def targeted(samples: int) -> list[tuple[Capture, int]]:
    """Each with the ratio to the faster peer that it should reach. The first is the easy one."""
    return [
        (link(samples), 10),
        (link(samples // 2, spark_rate=0.02), 4),
        (noise(samples // 2), 3),
        (nulled(samples // 8), 1),
        (fading_frames(samples // 8), 1),
    ]


def assorted(samples: int) -> Iterator[Capture]:
    yield link(samples // 2, sps=2)
    yield (qam := link(samples))
    for sps in 16, 100, 1000:
        yield link(samples, sps=sps)
    short = qam.samples[: SPS * SHORT_SYMBOLS]
    yield Capture(f"16-QAM, only {SHORT_SYMBOLS:,} symbols", short)
    yield link(samples // 2, spark_rate=0.02)
    yield link(samples, "oqpsk")
    yield nulled(samples // 4)
    yield (quiet := noise(samples // 4))
    yield replace(quiet, title="Searching noise for OQPSK", constellation="oqpsk")
    sync = np.random.default_rng(0).choice(correntropy.modulation_points("qpsk"), 32)
    frame = np.append(sync, np.full(256, np.nan))
    yield Capture("Searching noise for a 32-symbol sync word", quiet.samples, "qpsk", frame=frame)
    yield Capture("16-QAM that was called 8-PSK", qam.samples[: samples // 4], "8psk")
