# SPDX-License-Identifier: GPL-3.0-or-later
"""Times auto_receiver by its number of antennas, and on two polarisations beside OptiCommPy."""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from captures import ECHOES, SPS, noise
from gnuradio import correntropy
from gnuradio.correntropy.simulation import RawLink
from gnuradio.filter import firdes
from receiver import CALL, cpu_seconds
from scipy.signal import fftconvolve
from timing import Samples

POINTS = correntropy.modulation_points("16qam")
SNR_DB = 22
SYMBOLS = 400_000
SETTLED = 30_000  # symbols
TRIES = 3


def mixed(mixture: Samples, sps: int, frequency: float) -> tuple[Samples, Samples]:
    """Return the symbols by stream, and the samples by antenna."""
    sent = np.random.default_rng(1).choice(POINTS, (mixture.shape[1], SYMBOLS))
    air = partial(correntropy.radio_channel_cc, sps, 1, frequency=frequency, **ECHOES)
    clean = mixture @ np.array([air().process(row / row.std()) for row in sent])
    noisy = clean + np.sqrt(sps * 10 ** (-SNR_DB / 10)) * noise(clean.size).samples.reshape(
        clean.shape
    )
    return sent, noisy.astype(np.complex64)


def receive(samples: Samples, sps: int, streams: int) -> tuple[float, Samples]:
    """Return the least CPU seconds a symbol while locked, and the symbols."""
    calls = [samples[:, at : at + CALL].squeeze().copy() for at in range(0, samples.shape[1], CALL)]
    locked = calls[2:]

    def run() -> tuple[float, Samples]:
        block = correntropy.auto_receiver_cc(
            "16qam", sps, 1, antennas=len(samples), streams=streams
        )
        parts = [block.process(call) for call in calls[:2]]
        seconds = cpu_seconds(lambda: parts.extend(map(block.process, locked)))
        return seconds * sps / sum(call.shape[-1] for call in locked), np.hstack(
            [*parts, block.flush()]
        )

    return min((run() for _ in range(TRIES)), key=lambda result: result[0])


def worse_mer(sent: Samples, outputs: Samples) -> float:
    """Of the sent streams, each in the output that has it."""
    links = [RawLink(POINTS, row, row) for row in sent]
    return min(
        max(link.score(row, SETTLED, SYMBOLS - 1000, fit_gain=True).mer for row in outputs)
        for link in links
    )


def by_antennas() -> None:
    for antennas in (1, 2, 4, 8):
        sent, samples = mixed(np.exp(1j * np.arange(antennas))[:, None], SPS, 0.1)
        seconds, symbols = receive(samples, SPS, 1)
        mer = worse_mer(sent, symbols[None])
        print(f"{antennas} antennas: {1e9 * seconds:.0f} ns a symbol, {mer:.1f} dB")


def polarisations(peer_python: str) -> None:
    sent, samples = mixed(np.array([[0.8, 0.6j], [0.6j, 0.8]]), 2, 0)
    seconds, symbols = receive(samples, 2, 2)
    print(f"Ours: {1e-6 / seconds:.2f} Mpairs/s, {worse_mer(sent, symbols):.2f} dB")
    # The peer is given the matched filter, the level, the clock, the carrier and training.
    pulse = np.array([firdes.root_raised_cosine(1, 2, 1, 0.35, 65)])
    matched = fftconvolve(samples, pulse, "same", axes=1)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(job := Path(folder, "job.npz"), x=matched / matched.std(), sent=sent / sent.std())
        script = Path(__file__).with_name("opticommpy_peer.py")
        for domain in ("time", "freq"):
            subprocess.run([peer_python, script, job, domain, Path(folder, "out.npz")], check=True)
            with np.load(Path(folder, "out.npz")) as out:
                theirs, mer = float(out["seconds"]) / SYMBOLS, worse_mer(sent, out["symbols"])
            rate = f"{1e-6 / theirs:.2f} Mpairs/s"
            print(f"OptiCommPy, {domain}: {rate}, {mer:.2f} dB; ours is {theirs / seconds:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has opticommpy")
    peer = parser.parse_args().peer
    by_antennas()
    if peer:
        polarisations(peer)
