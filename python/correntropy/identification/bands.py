"""Finds the bands that stand out of a capture's spectrum. Frequencies are in cycles a sample."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..scoring import Array
from .spectra import power_spectrum

_AVERAGES, _FEWEST_BINS, _MOST_BINS = 128, 64, 1 << 14
_FLOOR_QUANTILE = 0.1
_SMOOTHING = 5  # Bins. As a median, it also hides weak tones.
_LEVEL_STEP = 1.5  # The power ratio between cuts.
_SPREADS = 3  # In a short capture, the cuts lie this many spreads of the noise apart.
_DYNAMIC_RANGE = 1e8  # Below this lie the window's leakage and rounding errors.
_NARROWER = 0.6  # A band within another is a new one if it has at most this share of the width.
_NULL = 0.3  # The widest gap that a null leaves, as a share of the band beside it.
_DC_BINS = 8  # What is left of a wandering DC spike is no wider.


@dataclass(frozen=True)
class Band:
    """A range of frequencies. In complex samples it may run on past half the sample rate."""

    low: float
    high: float

    @property
    def centre(self) -> float:
        """The middle."""
        return (self.low + self.high) / 2

    @property
    def width(self) -> float:
        """From edge to edge."""
        return self.high - self.low

    def holds(self, frequency: Array | float) -> Array:
        """Whether a frequency, or an alias of it, lies within."""
        return np.asarray((frequency - self.low) % 1 <= self.width)


def joined(bands: list[Band]) -> list[Band]:
    """Return the spans of neighbours that may be one signal, cut down to the floor by an echo."""
    spans: list[Band] = []
    for band in sorted(bands, key=lambda band: (band.low, -band.high)):
        last = spans[-1] if spans else None
        if last and band.low - last.high < _NULL * max(band.width, last.width):
            spans[-1] = Band(last.low, max(last.high, band.high))
        else:
            spans.append(band)
    return [span for span in spans if span not in bands]


class Spectrum:
    """The spectrum of each of some pieces of a capture, and their mean."""

    def __init__(self, pieces: Array) -> None:
        wanted = np.clip(pieces.size / _AVERAGES, _FEWEST_BINS, _MOST_BINS)
        size = 1 << int(np.log2(min(wanted, pieces.shape[1])))
        self._is_real = not np.iscomplexobj(pieces)
        kept = slice(size // 2 if self._is_real else 0, None)
        self._pieces = np.fft.fftshift([power_spectrum(each, size) for each in pieces], 1)[:, kept]
        self._step = 1 / size
        self._ratio = max(_LEVEL_STEP, np.exp(_SPREADS * (size / pieces.size) ** 0.5))
        self.frequencies = (np.arange(size) / size - 0.5)[kept]
        self.density = self._pieces.mean(axis=0)
        self._smooth = ndimage.median_filter(
            self.density, _SMOOTHING, mode="mirror" if self._is_real else "wrap"
        )
        least = max(self._smooth.max() / _DYNAMIC_RANGE, np.finfo(np.float32).tiny)
        self.floor = float(max(np.quantile(self._smooth, _FLOOR_QUANTILE), least))

    def power(self, band: Band) -> float:
        """Return what a band holds above the floor, over the whole floor's power."""
        return float(
            np.sum(self.density[band.holds(self.frequencies)] / self.floor - 1) * self._step
        )

    def centroid(self, band: Band) -> float:
        """Return the mean frequency of a band's power."""
        inside = band.holds(self.frequencies)
        above_low = (self.frequencies[inside] - band.low) % 1
        return band.low + float(np.average(above_low, weights=self.density[inside]))

    def level(self, band: Band) -> float:
        """Return a band's median density."""
        return float(np.median(self.density[band.holds(self.frequencies)]))

    def history(self, band: Band) -> Array:
        """Return a band's power in each piece."""
        return np.asarray(self._pieces[:, band.holds(self.frequencies)].sum(axis=1))

    def bands(self) -> list[Band]:
        """Return the bands above each of a ladder of levels, each before those that lie within it.

        No one level will do: echoes cut a signal up, and filtered noise joins several into one.
        """
        first = 0 if self._is_real else int(self._smooth.argmin())  # So that no band is cut in two.
        smooth = np.roll(self._smooth, -first)
        origin = self.frequencies[first] - self._step / 2
        enclosing = np.full(len(smooth), np.inf)
        found = []
        level = self.floor * self._ratio
        while level < smooth.max():
            for (run,) in ndimage.find_objects(ndimage.label(smooth > level)[0]):
                bins = run.stop - run.start
                is_new = bins <= _NARROWER * enclosing[run.start]
                if is_new and smooth[run].max() > level * self._ratio:
                    enclosing[run] = bins
                    band = Band(origin + run.start * self._step, origin + run.stop * self._step)
                    if bins > _DC_BINS or not band.holds(0):
                        found.append(band)
            level *= self._ratio
        return found
