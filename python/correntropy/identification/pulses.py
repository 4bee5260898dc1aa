"""Tells how a signal is shaped. Frequencies are in cycles a symbol."""

from __future__ import annotations

import numpy as np
from scipy import special

from ..scoring import Array
from .spectra import power_spectrum

_ROLLOFFS = tuple(percent / 100 for percent in range(5, 101, 5))
_BINS_A_SYMBOL_RATE = 64
_REACH = 1.1  # From the centre: a little beyond the widest pulse.
_ECHO_DELAYS = np.arange(0.25, 4, 0.25)  # Symbols.
_RIPPLE = 0.12  # The usual depth, in nepers, of the ripple from each of those.
_ROUNDS = 8
_FSK_KURTOSIS = 2.2  # Of the frequency: FSK has 1.1 to 1.9, and PSK and QAM over 3.


def is_frequency_keyed(samples: Array) -> bool:
    """Whether samples, about four a symbol, dwell on a few frequencies. PSK leaps in phase.

    An equalizer can make FSK look like a PSK that was never sent.
    """
    steps = samples[1:] * samples[:-1].conj()
    steps = steps[1:] + steps[:-1]
    squares, weights = np.angle(steps * steps.sum().conj()) ** 2, np.abs(steps)
    return bool((weights @ squares**2) * weights.sum() < _FSK_KURTOSIS * (weights @ squares) ** 2)


def _raised_cosine(frequencies: Array, rolloff: float) -> Array:
    slope = np.clip((np.abs(frequencies) - 0.5) / rolloff, -0.5, 0.5)
    return np.asarray((1 - np.sin(np.pi * slope)) / 2)


def _minimum_shift(frequencies: Array, bandwidth: float) -> Array:
    """The spectrum of GMSK's main Laurent pulse, at two bits a symbol. `bandwidth` is its BT."""
    times = np.arange(-64, 65) / 16  # Bits.
    spread = np.log(2) ** 0.5 / (2 * np.pi * bandwidth)
    turning = special.ndtr((times + 0.5) / spread) - special.ndtr((times - 0.5) / spread)
    phase = np.pi / 2 * np.cumsum(turning) / turning.sum()
    pulse = np.prod(
        [
            np.sin(np.interp(side * times + k + 0.5, times, phase))
            for side in (1, -1)
            for k in (0, 1)
        ],
        axis=0,
    )
    return np.asarray(
        np.abs(np.exp(1j * np.pi * np.outer(frequencies, times)) @ pulse / pulse.sum()) ** 2
    )


class Shape:
    """A signal's spectrum, to be explained as a pulse, the ripple of echoes, and a floor."""

    def __init__(self, samples: Array, sps: float, centre: float) -> None:
        size = min(round(_BINS_A_SYMBOL_RATE * sps), len(samples))
        frequencies = np.fft.fftfreq(size, 1 / sps) - centre
        near = np.abs(frequencies) < _REACH
        density = power_spectrum(samples, size)[near]
        self._frequencies = frequencies[near]
        self._logs = np.log(density / np.median(density[np.abs(self._frequencies) < 0.5]) + 1e-9)
        self._spread = (size / len(samples)) ** 0.5
        angles = 2 * np.pi * np.outer(self._frequencies, _ECHO_DELAYS)
        ripples = _RIPPLE * np.hstack([np.cos(angles), np.sin(angles)])
        self._basis = np.column_stack([np.full(len(angles), 10), ripples])  # The level is free.

    def best_fit(self) -> tuple[float, float]:
        """Return the misfit and the roll-off of the root-raised-cosine pulse that fits best."""
        return min(
            (self._misfit(_raised_cosine(self._frequencies, each)), each) for each in _ROLLOFFS
        )

    def rolloff(self) -> float:
        """Return that roll-off."""
        return self.best_fit()[1]

    def staggered_names(self) -> list[str]:
        """Return the staggered keyings that fit better than BPSK does, the best first.

        BPSK at twice the rate, half a symbol rate to either side, has the same two lines as MSK.
        """
        frequencies = self._frequencies
        fits = [(self.best_fit()[0], "oqpsk")]
        for name, bandwidth in ("msk", 10), ("gmsk", 0.5), ("gmsk", 0.3):
            fits.append((self._misfit(_minimum_shift(frequencies, bandwidth)), name))
        bpsk = min(
            self._misfit(_raised_cosine((frequencies + side) / 2, rolloff))
            for side in (-0.5, 0.5)
            for rolloff in _ROLLOFFS[3::4]
        )
        return list(dict.fromkeys(name for misfit, name in sorted(fits) if misfit < bpsk))

    def _misfit(self, pulse: Array) -> float:
        """Gauss-Newton on the logarithm, with Cauchy errors for tones and neighbours."""
        weights = np.zeros(self._basis.shape[1] + 1)  # The last is the floor's logarithm.
        weights[-1] = np.quantile(self._logs, 0.15)
        prior = np.append(np.ones(self._basis.shape[1]), 1e-3)
        for slack in np.geomspace(20, 2, _ROUNDS):  # Wide at first, while the fit is far off.
            signal = pulse * np.exp(self._basis @ weights[:-1])
            total = signal + np.exp(weights[-1])
            errors = self._logs - np.log(total)
            excess = 1 + (errors / (slack * self._spread)) ** 2
            misfit = slack**2 * np.log(excess).sum() + prior @ weights**2
            slopes = np.column_stack([self._basis * (signal / total)[:, None], 1 - signal / total])
            weighted = slopes.T / (excess * self._spread**2)
            step = np.linalg.solve(
                weighted @ slopes + np.diag(prior), weighted @ errors - prior * weights
            )
            weights += step.clip(-2, 2)
        return float(misfit)
