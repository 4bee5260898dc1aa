"""What theory predicts: the Wiener equalizer, and the steady state of MCCC-VC.

Expectations over the noise are means over an array of its samples, so any distribution can be
used. With `z` the noise less its centre, `u = |z|^2 / (2 width^2)` and `k = exp(-u)`.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import convolution_matrix
from scipy.optimize import brentq

from .scoring import Array, decibels


@dataclass(frozen=True)
class WienerEqualizer:
    """The linear equalizer of least mean squared error."""

    taps: Array
    """In impulse-response order."""
    delay: int
    """Of channel and equalizer together, in symbols."""
    mse: float
    """Mean squared error, not in dB."""
    gain: float
    """Of the wanted symbol, a little under 1. `taps / gain` is the unbiased equalizer."""

    @property
    def mer(self) -> float:
        """MER of the unbiased equalizer, in dB."""
        return float(decibels(self.gain) - decibels(1 - self.gain))


def wiener_equalizer(
    channel: ArrayLike,
    noise_variance: float,
    num_taps: int = 21,
    symbol_power: float = 1.0,
    delay: int | None = None,
) -> WienerEqualizer:
    """Return the best linear equalizer for a known channel, at `delay` or at the best delay."""
    if not (noise_variance >= 0 and symbol_power > 0):
        raise ValueError("noise_variance must be 0 or more, and symbol_power above 0")
    response = convolution_matrix(np.asarray(channel), num_taps)
    if delay is not None and not 0 <= delay < len(response):
        raise ValueError(f"delay must be from 0 to {len(response) - 1}, not {delay}")
    covariance = response.conj().T @ response + noise_variance / symbol_power * np.eye(num_taps)
    taps_by_delay = np.linalg.solve(covariance, response.conj().T)
    gains = np.einsum("dt,td->d", response, taps_by_delay).real
    chosen = int(gains.argmax()) if delay is None else delay
    gain = float(gains[chosen])
    return WienerEqualizer(taps_by_delay[:, chosen], chosen, symbol_power * (1 - gain), gain)


def taps_mse(
    taps: ArrayLike, channel: ArrayLike, noise_variance: float, symbol_power: float = 1.0
) -> float:
    """Return the mean squared error that `taps` leave on impulse-free input.

    The strongest path is taken as the wanted one, with whatever sign or phase it has.
    """
    weights = np.asarray(taps)
    paths = np.abs(np.convolve(np.asarray(channel), weights))
    paths[paths.argmax()] -= 1
    return float(symbol_power * np.sum(paths**2) + noise_variance * np.sum(np.abs(weights) ** 2))


def _exponent(errors: ArrayLike, kernel_width: float, centre: complex) -> Array:
    if not kernel_width > 0:
        raise ValueError(f"kernel_width must be above 0, not {kernel_width}")
    return np.asarray(np.abs(np.asarray(errors) - centre) ** 2 / (2 * kernel_width**2))


def _centre_of(noise: ArrayLike, centre: complex | None) -> complex:
    return complex(np.mean(np.asarray(noise))) if centre is None else centre


def correntropy(errors: ArrayLike, kernel_width: float, centre: complex = 0) -> float:
    """Return the mean Gaussian kernel of `errors - centre`, real or complex as the errors are."""
    dimensions = 2 if np.iscomplexobj(errors) else 1
    kernel = np.exp(-_exponent(errors, kernel_width, centre))
    return float(kernel.mean() / (2 * np.pi * kernel_width**2) ** (dimensions / 2))


def steady_kernel_width(noise: ArrayLike, centre: complex | None = None) -> float:
    """Return the width at which MCCC-VC settles. `centre` defaults to the noise's mean.

    It solves `E[k (1 - u)] = 1/4` for complex noise and `E[k (1 - 2u)] = 1 / sqrt(8)` for real.
    """
    centre = _centre_of(noise, centre)
    slope, level = (1, 1 / 4) if np.iscomplexobj(noise) else (2, 8**-0.5)

    def excess(width: float) -> float:
        u = _exponent(noise, width, centre)
        return float(np.mean(np.exp(-u) * (1 - slope * u)) - level)

    spread = float(np.median(np.abs(np.asarray(noise) - centre)))
    if not spread > 0:
        raise ValueError("noise must be finite, and mostly differ from its centre")
    return float(brentq(excess, spread * 1e-3, spread * 1e3, xtol=spread * 1e-9))


def steady_state_emse(
    noise: ArrayLike,
    step_size: float,
    input_trace: float,
    kernel_width: float | None = None,
    centre: complex | None = None,
    *,
    as_printed: bool = False,
) -> float:
    """Return the excess mean squared error at which MCCC-VC settles.

    `input_trace` is the number of taps times the input power. `kernel_width` defaults to
    `steady_kernel_width(noise)`. `as_printed` gives the paper's equation (50), which has `k`
    where the derivation gives `k^2`, and so is too high.
    """
    centre = _centre_of(noise, centre)
    width = steady_kernel_width(noise, centre) if kernel_width is None else kernel_width
    u = _exponent(noise, width, centre)
    k, load = np.exp(-u), step_size * input_trace
    # The slopes of the update and of its power depend on whether the error has one axis or two.
    if np.iscomplexobj(noise):
        pull, curvature = k * (1 - u), 4 * u**2 - 6 * u + 1
    else:
        pull, curvature = k * (1 - 2 * u), 8 * u**2 - 10 * u + 1
    squared_error = 2 * width**2 * u
    if as_printed:
        return float(load * np.mean(k * squared_error) / (2 * pull.mean()))
    restoring = 2 * pull.mean() - load * np.mean(k**2 * curvature)
    if restoring <= 0:
        raise ValueError(f"there is no steady state at step_size {step_size}")
    return float(load * np.mean(k**2 * squared_error) / restoring)


def step_size_bound(
    prior_errors: ArrayLike,
    noise: ArrayLike,
    input_energy: ArrayLike,
    kernel_width: float,
    centre: complex | None = None,
) -> float:
    """Return the largest MCCC-VC step at which the weight error does not grow.

    `prior_errors` are the noise-free errors and `input_energy` is `|X|^2`, each paired with a
    sample of `noise` or given as one value.
    """
    prior = np.asarray(prior_errors)
    offset = prior + np.asarray(noise) - _centre_of(noise, centre)
    update = np.exp(-_exponent(offset, kernel_width, 0)) * offset
    progress = np.mean(np.real(prior.conj() * update))
    return float(2 * progress / np.mean(np.asarray(input_energy) * np.abs(update) ** 2))


def best_linear_mer(delays: ArrayLike, gains: ArrayLike, rolloff: float, snr_db: float) -> float:
    """Return the MER in dB of an endless linear equalizer on root-raised-cosine pulses.

    The paths' `delays` are in symbols, and `snr_db` is Es/N0 with their powers added up.
    """
    aliases = np.arange(1024) / 1024 - np.array([[0], [1]])
    pulse = np.cos(np.pi / 2 * np.clip((np.abs(aliases) - 0.5) / rolloff + 0.5, 0, 1))
    paths = np.exp(-2j * np.pi * aliases[..., None] * np.asarray(delays)) @ np.asarray(gains)
    folded = np.sum(np.abs(pulse * paths) ** 2, axis=0) / np.sum(np.abs(gains) ** 2)
    return float(decibels(1 / np.mean(1 / (1 + 10 ** (snr_db / 10) * folded)) - 1))
