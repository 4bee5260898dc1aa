"""Seeded simulated links, for experiments and tests. `scoring.score` judges what receives them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._native import (
    constellation_points,
    impulsive_noise_cc,
    modulation_points,
    radio_channel_cc,
    rung_sparks,
)
from .channels import channel_taps
from .scoring import Array, Score, decibels, mean_power, score
from .theory import WienerEqualizer, wiener_equalizer

REFERENCE_TAPS = 21

# RMS of each path of a random channel beside its main one: one early, three late.
_ECHO_LEVELS = (0.25, 0.4, 0.25, 0.12)
_MAX_EQUALIZER_LOSS_DB = 6
_SLACK = 128  # Symbols by which a receiver's output may lead or lag.


def white_noise(rng: np.random.Generator, length: int, is_complex: bool) -> Array:
    """Return Gaussian noise of power 1."""
    if is_complex:
        return rng.normal(scale=0.5**0.5, size=2 * length).view(complex)
    return rng.normal(size=length)


def random_channel(rng: np.random.Generator, is_complex: bool, snr_db: float = 30) -> Array:
    """Draw five paths of total power 1 that cost a linear equalizer less than 6 dB of `snr_db`."""
    while True:
        paths = np.insert(white_noise(rng, len(_ECHO_LEVELS), is_complex) * _ECHO_LEVELS, 1, 1)
        paths /= np.linalg.norm(paths)
        best = wiener_equalizer(paths, 10 ** (-snr_db / 10), REFERENCE_TAPS)
        if snr_db - best.mer < _MAX_EQUALIZER_LOSS_DB:
            return paths


@dataclass(frozen=True)
class Link:
    """Symbols, and what arrived of them at one sample a symbol and the constellation's scale."""

    points: Array
    sent: Array
    received: Array
    channel: Array
    noise_variance: float
    """Of the Gaussian background alone."""
    hit: Array
    """Which received samples hold an impulse."""

    @property
    def quiet(self) -> Array:
        """Which sent symbols are out of reach of every impulse."""
        reach = np.ones(REFERENCE_TAPS + 2 * (len(self.channel) // 2))
        return np.asarray(np.convolve(self.hit, reach, "same") == 0)

    def impaired(self, gain: complex = 1, dc: complex = 0, frequency: float = 0) -> Array:
        """Return the samples as a radio would: off by `frequency` cycles a symbol, DC and gain."""
        samples = self.received
        if frequency:
            samples = samples * np.exp(2j * np.pi * frequency * np.arange(len(samples)))
        return _single_precision((samples + dc) * gain)

    def wiener(self, num_taps: int = REFERENCE_TAPS) -> WienerEqualizer:
        """Return the best linear equalizer for the true channel and background noise."""
        power = mean_power(self.points)
        return wiener_equalizer(self.channel, self.noise_variance, num_taps, power)

    def wiener_output(self, num_taps: int = REFERENCE_TAPS) -> Array:
        """Return the received samples through that equalizer, unbiased."""
        best = self.wiener(num_taps)
        return np.convolve(self.received, best.taps / best.gain)[: len(self.received)]

    def score(
        self, output: ArrayLike, start: int = 0, stop: int | None = None, *, fit_gain: bool = False
    ) -> Score:
        """Return SER over `sent[start:stop]`, and MER over the quiet symbols among them."""
        return score(
            output, self.sent, self.points, start, stop, quiet=self.quiet, fit_gain=fit_gain
        )


def _single_precision(samples: Array) -> Array:
    return samples.astype(np.complex64 if np.iscomplexobj(samples) else np.float32)


def simulate_link(
    constellation: Any,
    length: int,
    *,
    snr_db: float = 30,
    impulse_rate: float = 0,
    impulse_db: float = 10,
    channel: str | ArrayLike | None = None,
    seed: int = 0,
) -> Link:
    """Send random symbols through a channel, Gaussian noise and Gaussian impulses.

    `channel` is taps, a preset's name, or None for a random one. `snr_db` and `impulse_db` are
    relative to the constellation's power.
    """
    rng = np.random.default_rng(seed)
    points = constellation_points(constellation)
    if channel is None:
        channel = random_channel(rng, np.iscomplexobj(points), snr_db)
    paths = channel_taps(channel)
    sent = points[rng.integers(len(points), size=length)]
    clean = np.convolve(sent, paths)[:length]

    noise_variance = mean_power(points) * 10 ** (-snr_db / 10)
    hit = rng.random(length) < impulse_rate
    variance = noise_variance + hit * mean_power(points) * 10 ** (impulse_db / 10)
    noise = np.sqrt(variance) * white_noise(rng, length, np.iscomplexobj(clean))
    return Link(points, sent, _single_precision(clean + noise), paths, noise_variance, hit)


@dataclass(frozen=True)
class RawLink:
    """Symbols, and the IQ samples that a radio took of them, on the constellation's scale."""

    points: Array
    sent: Array
    samples: Array
    is_staggered: bool = False

    def score(
        self, output: ArrayLike, start: int = 0, stop: int | None = None, *, fit_gain: bool = False
    ) -> Score:
        """Return SER and MER over `sent[start:stop]`. The output may lead or lag a little.

        One delay and one rotation must hold throughout, so a slip counts as errors.
        """
        padded = np.pad(np.asarray(output), _SLACK)
        stop = len(self.sent) if stop is None else stop
        readings = [self.sent]
        if self.is_staggered:  # A blind receiver may as well pair each Q with the next I.
            readings.append(self.sent.imag - 1j * np.roll(self.sent.real, -1))
        scores = (
            score(padded, sent, self.points, start, stop, max_delay=2 * _SLACK, fit_gain=fit_gain)
            for sent in readings
        )
        best = max(scores, key=lambda each: each.mer)
        return replace(best, delay=best.delay - _SLACK)


def simulate_raw_link(
    constellation: Any,
    length: int,
    *,
    sps: float = 4,
    snr_db: float = 30,
    spark_rate: float = 0,
    spark_db: float = 25,
    seed: int = 0,
    **channel: Any,
) -> RawLink:
    """Send random symbols through a `radio_channel_cc`, and add white noise and rung sparks.

    `channel` holds that block's other arguments, with a symbol rate of 1. The constellation may be
    "oqpsk" or "pi4qpsk" too. `snr_db` is Es/N0, with the powers of the paths added up.
    `spark_rate` is in sparks a symbol, and `spark_db` is their mean energy over a symbol's. The
    seed also chooses the filter that rings them.
    """
    rng = np.random.default_rng(seed)
    is_keyed = isinstance(constellation, str) and constellation in ("oqpsk", "pi4qpsk")
    points = modulation_points(constellation) if is_keyed else constellation_points(constellation)
    keying = constellation if is_keyed else "plain"
    sent = points[rng.integers(len(points), size=length)]
    air = radio_channel_cc(sps, 1, keying=keying, seed=seed, **channel)
    clean = np.concatenate([air.process(sent), air.flush()])
    power = mean_power(points) * np.sum(np.abs(channel.get("gains", 1)) ** 2)
    noise = np.sqrt(sps * power * 10 ** (-snr_db / 10)) * white_noise(rng, len(clean), True)
    samples = _single_precision(clean + noise)
    if spark_rate:
        energy = sps * power * 10 ** (spark_db / 10)
        radio = rng.uniform(0.3, 0.45), str(rng.choice(["digital", "analogue"]))
        sparks = impulsive_noise_cc(rung_sparks(0, spark_rate / sps, energy, *radio), seed)
        samples = sparks.process(samples)
    return RawLink(points, sent, samples, keying == "oqpsk")


def published_link(length: int, seed: int = 0, impulse_rate: float = 0.03) -> Link:
    """The SCIP paper's link: 4-PAM, channel h1, noise of variance 0.001, impulses of 50."""
    return simulate_link(
        "4pam",
        length,
        snr_db=decibels(5 / 0.001),
        impulse_rate=impulse_rate,
        impulse_db=decibels(50 / 5),
        channel="h1",
        seed=seed,
    )
