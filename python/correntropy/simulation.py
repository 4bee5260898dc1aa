"""Seeded simulated links, for experiments and tests. `scoring.score` judges what receives them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._native import constellation_points
from .channels import channel_taps
from .scoring import Array, Score, decibels, mean_power, score
from .theory import WienerEqualizer, wiener_equalizer

REFERENCE_TAPS = 21

# RMS of each path of a random channel beside its main one: one early, three late.
_ECHO_LEVELS = (0.25, 0.4, 0.25, 0.12)
_MAX_EQUALIZER_LOSS_DB = 6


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
