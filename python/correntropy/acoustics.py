"""Seeded stand-ins for a talker and a room, to try an echo canceller on."""

from __future__ import annotations

import numpy as np
from scipy import signal

from .scoring import Array

SAMPLE_RATE = 16_000

_FORMANT_RANGES_HZ = ((250, 850), (850, 2300), (2300, 3600))
_FORMANT_WIDTH_HZ = 150
_LOUDEST_RMS = 0.1
_LINE_NOISE_RMS = 1e-4
_ROOM_DECAY_DB = 50


def _syllable(rng: np.random.Generator) -> Array:
    """A buzz of gliding pitch, or a hiss, through three resonances."""
    length = int(rng.uniform(0.12, 0.35) * SAMPLE_RATE)
    sound: Array = rng.normal(size=length)
    if rng.random() < 0.8:
        first_hz, last_hz = rng.uniform(85, 240, 2)
        cycles = np.cumsum(np.geomspace(first_hz, last_hz, length)) / SAMPLE_RATE
        sound = 0.04 * sound + (np.diff(cycles % 1, prepend=0) < 0)
    radius = np.exp(-np.pi * _FORMANT_WIDTH_HZ / SAMPLE_RATE)
    for low, high in _FORMANT_RANGES_HZ:
        pole = radius * np.exp(2j * np.pi * rng.uniform(low, high) / SAMPLE_RATE)
        poles = np.array([pole, pole.conjugate()])
        sound = signal.lfilter(np.poly(0.8 * poles), np.poly(poles), sound)
    level = _LOUDEST_RMS * 10 ** (-rng.uniform(0, 15) / 20)
    return np.asarray(level / sound.std() * sound * signal.windows.tukey(length, 0.8))


def simulate_speech(rng: np.random.Generator, length: int, longest_pause: float = 0.2) -> Array:
    """Return syllables at `SAMPLE_RATE`, up to `longest_pause` seconds apart, over line noise."""
    speech = _LINE_NOISE_RMS * rng.normal(size=length)
    start = 0
    while start < length:
        syllable = _syllable(rng)[: length - start]
        speech[start : start + len(syllable)] += syllable
        start += len(syllable) + int(rng.uniform(0, longest_pause) * SAMPLE_RATE)
    return speech


def random_room(rng: np.random.Generator, num_taps: int) -> Array:
    """Return a response of gain -6 dB whose reflections die away by 50 dB."""
    response = rng.normal(size=num_taps) * np.logspace(0, -_ROOM_DECAY_DB / 20, num_taps)
    return np.asarray(response / (2 * np.linalg.norm(response)))
