"""Finds symbol clocks in a band: frequencies a symbol rate apart carry the same data.

Only the phase of each frequency is used. That makes echoes and tones harmless, and gives the weak
edges of a signal, where the clock shows, their full weight.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ..scoring import Array
from .spectra import half_overlapping

_BLOCKS = (1 << 15, 1 << 12, 1 << 10)  # Samples: long for a weak clock, and short for a burst.
_FEWEST_SAMPLES = 256
_LEVELLING = (
    128  # Samples. After a discriminator, the noise between bursts is louder than they are.
)
_RATES = (0.15, 0.98)  # As shares of the band's width.
_NEIGHBOURS, _OWN = 129, 5  # The bins that a line is compared with, less those that it fills.
_FALSE_ALARMS = 0.01  # For each band of noise.
_MOST_LINES = 3
_TINY = np.finfo(np.float32).tiny
# The two lines of a staggered signal are alike, and any third is far weaker. BPSK has three, of
# which the middle one is far stronger.
_PAIR_RATIO = 5


@dataclass(frozen=True)
class Clock:
    """A sign of a signal. Frequencies are in cycles a sample, and `time` is in samples."""

    rate: float
    centre: float
    time: float
    strength: float
    is_staggered: bool = False
    """As OQPSK is, and MSK at a bit rate of twice `rate`."""


def find_clocks(samples: Array) -> list[Clock]:
    """Return the likely clocks of a band that fills its samples, in the order to try them."""
    if len(samples) < _FEWEST_SAMPLES:
        return []
    power = ndimage.uniform_filter1d(np.abs(samples) ** 2, _LEVELLING)
    samples = samples / np.sqrt(np.abs(power) + 1e-6 * power.max() + _TINY)
    clocks: list[Clock] = []
    for size in {min(size, len(samples)) for size in _BLOCKS}:
        spectra = fft.fftshift(fft.fft(half_overlapping(samples, size)), 1)
        phases = spectra / (np.abs(spectra) + _TINY)
        transformed = fft.fft(phases, fft.next_fast_len(2 * size))
        clocks += [*_plain(spectra, transformed), *_staggered(size, transformed)]
    return sorted(clocks, key=lambda clock: (not clock.is_staggered, -clock.strength))


def _prominence(sums: Array, terms: Array) -> Array:
    """Return the power of sums of so many phasors, over what noise only rarely reaches."""
    power = np.abs(sums) ** 2 / terms.astype(np.float32)
    wide, own = (bins * ndimage.uniform_filter1d(power, bins) for bins in (_NEIGHBOURS, _OWN))
    around = (wide - own) / (_NEIGHBOURS - _OWN)
    # Chance gives 1. More, all around, comes from tones or from a burst's envelope.
    return np.asarray(power / np.maximum(around, 1) / np.log(power.size / _FALSE_ALARMS))


def _peaks(values: Array, count: int, apart: int) -> list[tuple[int, float]]:
    left, peaks = values.copy(), []
    for _ in range(count):
        place = int(left.argmax())
        peaks.append((place, float(left[place])))
        left[max(0, place - apart) : place + apart + 1] = 0
    return peaks


def _plain(spectra: Array, transformed: Array) -> Iterator[Clock]:
    size = spectra.shape[1]
    first, last = (round(share * size) for share in _RATES)
    sums = fft.ifft(np.abs(transformed) ** 2)[:, first:last]
    lines = _prominence(sums, size - np.arange(first, last))
    for place, strength in _peaks(lines.max(axis=0), _MOST_LINES, size // 200):
        if strength > 1:
            block, lag = int(lines[:, place].argmax()), first + place
            centre = _centre(spectra[block], lag) / size - 0.5
            yield Clock(lag / size, centre, (block + 1) * (size // 2), strength)


def _centre(spectrum: Array, lag: int) -> float:
    """Return the bin midway between two edges that agree: the strongest, since sidelobes do too."""
    products = spectrum[lag:] * spectrum[:-lag].conj()
    sizes, width = np.abs(products) + _TINY, max(16, lag // 16)
    agreement = np.abs(ndimage.uniform_filter1d(products / sizes, width, mode="constant"))
    runs, count = ndimage.label(agreement > agreement.max() / 2)
    shared = ndimage.sum_labels(np.sqrt(sizes) * agreement**2, runs, np.arange(1, count + 1))
    places = np.flatnonzero(runs == 1 + shared.argmax())
    return float(np.average(places, weights=agreement[places])) + lag / 2


def _staggered(size: int, transformed: Array) -> Iterator[Clock]:
    """Squared, such a signal has two lines, a symbol rate to each side of twice its carrier."""
    places = np.arange(2 * size - 1)
    sums = fft.ifft(transformed**2)[:, : len(places)]
    lines = _prominence(sums, 2 * (size - np.abs(places - (size - 1))))  # Each term comes twice.
    block = int(lines.max(axis=1).argmax())
    (one, first), (other, strength), (_, third) = _peaks(lines[block], 3, size // 16)
    if strength > max(1, first / _PAIR_RATIO) and third < max(1, strength / _PAIR_RATIO):
        rate, centre = abs(one - other) / 2 / size, (one + other) / 4 / size - 0.5
        yield Clock(rate, centre, (block + 1) * (size // 2), strength, is_staggered=True)
