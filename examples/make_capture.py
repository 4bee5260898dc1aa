#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Write a simulated 1 MS/s capture: 16-QAM, QPSK, 8-PSK and FM, with echoes, noise and sparks."""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from gnuradio import correntropy
from numpy.typing import NDArray
from scipy import signal

SAMPLE_RATE, SAMPLES = 1_000_000, 1 << 20
# The constellation, symbol rate, carrier, roll-off and Es/N0 in dB.
SIGNALS = [
    ("16qam", 125_000, -250_000, 0.25, 24),
    ("qpsk", 64_000, 120_000, 0.35, 15),
    ("8psk", 9600, -60_000, 0.5, 20),
]


def digital(name: str, rate: int, carrier: int, rolloff: float) -> NDArray[np.complex64]:
    """Random symbols and an echo, with an Es/N0 of 0 dB in noise of power 1."""
    air = correntropy.radio_channel_cc(
        SAMPLE_RATE, rate, carrier, rolloff, delays=[0, 1.7], gains=[0.96, 0.28j]
    )
    symbols = correntropy.symbol_source_c(name, rate).process(SAMPLES * rate // SAMPLE_RATE + 100)
    return air.process(symbols * (rate / SAMPLE_RATE) ** 0.5)[:SAMPLES]


def fm(carrier: int, deviation: int) -> NDArray[np.complex128]:
    """Low-pass noise as the audio."""
    hiss = np.random.default_rng(0).normal(size=SAMPLES)
    audio = signal.sosfilt(signal.butter(4, 5000, fs=SAMPLE_RATE, output="sos"), hiss)
    cycles = np.cumsum(carrier + deviation * audio / audio.std()) / SAMPLE_RATE
    return np.asarray(np.exp(2j * np.pi * cycles))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the file, of complex 32-bit floats")
    output = parser.parse_args().output

    clean = 2 * fm(360_000, 12_000)
    for name, rate, carrier, rolloff, snr_db in SIGNALS:
        clean += 10 ** (snr_db / 20) * digital(name, rate, carrier, rolloff)
    sparks = correntropy.rung_sparks(noise_variance=1, spark_rate=5e-4, spark_energy=1e5)
    (correntropy.impulsive_noise_cc(sparks).process(clean) / 1000).tofile(output)


if __name__ == "__main__":
    main()
