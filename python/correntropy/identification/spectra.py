"""Averaged spectra, and channels cut from a stretch. Frequencies are in cycles a sample."""

from __future__ import annotations

import numpy as np
from scipy import fft

from .._native import impulse_blanker_cc, impulse_blanker_ff
from ..scoring import Array


def cleaned(samples: Array) -> Array:
    """Return the samples without sparks, NaN and DC, scaled to a peak of about 1."""
    blanker = impulse_blanker_cc() if np.iscomplexobj(samples) else impulse_blanker_ff()
    clean: Array = np.concatenate([blanker.process(samples), blanker.flush()])[blanker.delay() :]
    clean /= max(np.abs(clean).max(), 1e-30)
    clean -= clean.mean()
    return clean


def half_overlapping(samples: Array, size: int) -> Array:
    """Return a view with a row for each block of `size` samples."""
    return np.lib.stride_tricks.sliding_window_view(samples, size)[:: size // 2]


def power_spectrum(samples: Array, size: int) -> Array:
    """Return Welch's estimate, in the FFT's order."""
    blocks = half_overlapping(samples, size) * np.hanning(size).astype(np.float32)
    return np.asarray(np.mean(np.abs(fft.fft(blocks)) ** 2, axis=0), float)


class Stretch:
    """Consecutive samples of a capture, from which any band can be cut."""

    def __init__(self, clean: Array) -> None:
        self.is_real = not np.iscomplexobj(clean)
        self._bins = fft.fft(clean, fft.next_fast_len(len(clean)))

    def channel(self, centre: float, width: float) -> tuple[Array, float, float]:
        """Return a band's samples, with their exact centre and their rate, which is about `width`.

        A band of real samples loses its mirror image, unless it lies around 0.
        """
        size = len(self._bins)
        count = min(size, fft.next_fast_len(max(2, round(width * size))))
        middle = round(centre * size)
        places = middle + np.arange(count) - count // 2
        bins = self._bins.take(places, mode="wrap")
        if self.is_real and centre:
            bins[(places < 0) | (places > size // 2)] = 0
        return fft.ifft(fft.ifftshift(bins)), middle / size, count / size
