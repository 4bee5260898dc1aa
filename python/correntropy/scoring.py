"""Score a receiver's output against the symbols that were sent."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import constellation_points

Array = NDArray[Any]

_DISTANCES_AT_ONCE = 1 << 18
_SMALLEST_POWER = 1e-30


def decibels(power: ArrayLike) -> Any:
    """Return 10 log10(power), finite even for zero."""
    return 10 * np.log10(np.maximum(power, _SMALLEST_POWER))


def mean_power(values: Array) -> float:
    """Return the mean of |values|^2."""
    return float(np.mean(np.abs(values) ** 2, dtype=np.float64))


def decide(values: Array, points: Array) -> Array:
    """Return the index of the constellation point nearest to each value."""
    indices = np.empty(len(values), np.intp)
    step = max(1, _DISTANCES_AT_ONCE // len(points))
    for start in range(0, len(values), step):
        part = slice(start, start + step)
        indices[part] = np.abs(values[part, None] - points).argmin(axis=1)
    return indices


def symmetries(points: Array) -> Array:
    """Return the rotations that map a constellation onto itself, starting with 1.

    No blind receiver can tell them apart.
    """
    radii = np.abs(points)
    tolerance = 1e-3 * radii.max()
    # The outer ring is a whole number of orbits, so the order divides its size.
    ring = int(np.sum(radii > radii.max() - tolerance))
    for order in range(ring, 1, -1):
        if ring % order == 0:
            turned = points * np.exp(2j * np.pi / order)
            if np.abs(turned - points[decide(turned, points)]).max() < tolerance:
                return np.real_if_close(np.exp(2j * np.pi * np.arange(order) / order))
    return np.ones(1)


def align(received: Array, sent: Array) -> tuple[int, complex]:
    """Find where the shorter of two streams lies in the longer one.

    Returns the offset into the longer one, and the correlation of `received` with `sent` there.
    """
    # Only directions are compared, so that impulses weigh no more than symbols.
    directions = received / np.maximum(np.abs(received), _SMALLEST_POWER)
    size = 1 << (max(len(received), len(sent)) - 1).bit_length()
    circular = np.fft.ifft(np.fft.fft(directions, size) * np.fft.fft(sent, size).conj())
    offsets = np.arange(abs(len(received) - len(sent)) + 1)
    correlation = circular[offsets if len(received) > len(sent) else -offsets]
    best = int(np.abs(correlation).argmax())
    return best, complex(correlation[best])


def nearest_rotation(correlation: complex, rotations: Array) -> Any:
    """Return the one of `rotations` whose angle is nearest to that of `correlation`."""
    return rotations[np.real(correlation * rotations.conj()).argmax()]


@dataclass(frozen=True)
class Score:
    """How well an output matches the sent symbols."""

    ser: float
    """Share of the symbols decided wrongly."""
    mer: float
    """Symbol power over error power, in dB."""
    delay: int
    """Symbols by which the output lags."""
    rotation: complex
    """Factor by which the output is turned."""


def score(
    output: ArrayLike,
    sent: Array,
    constellation: Any,
    start: int = 0,
    stop: int | None = None,
    *,
    max_delay: int = 600,
    quiet: Array | None = None,
    fit_gain: bool = False,
) -> Score:
    """Score `output` on `sent[start:stop]`, finding its delay and rotation.

    `stop` defaults to `max_delay` symbols before the output's end. `quiet`, a mask over `sent`,
    picks the symbols that count towards MER. `fit_gain` forgives any gain and phase, where
    otherwise only the constellation's own rotations are.
    """
    output, points = np.nan_to_num(np.asarray(output)), constellation_points(constellation)
    span = slice(start, len(output) - max_delay if stop is None else stop)
    wanted = sent[span]
    if span.stop <= start or start + len(wanted) > len(output):
        raise ValueError(f"output has {len(output)} symbols: too few to score from {start} on")
    counted = slice(None) if quiet is None else quiet[span]

    searched = output[start : start + len(wanted) + max_delay]
    delay, correlation = align(searched, wanted)
    got = searched[delay : delay + len(wanted)]
    if fit_gain:
        gain = np.vdot(wanted[counted], got[counted]) / np.vdot(wanted[counted], wanted[counted])
    else:
        gain = nearest_rotation(correlation, symmetries(points))
    got = got / (gain or 1)
    return Score(
        ser=float(np.mean(decide(got, points) != decide(wanted, points))),
        mer=float(decibels(mean_power(points)) - decibels(mean_power((got - wanted)[counted]))),
        delay=delay,
        rotation=complex(gain),
    )
