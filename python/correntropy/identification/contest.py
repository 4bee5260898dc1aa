"""Lets a receiver try each constellation, and picks the likeliest of those that lock."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._native import modulation_points
from ..scoring import Array

# The usual ones first, but each after any that could pass for it, as BPSK that turns does for QPSK.
REAL_NAMES = ("bpsk", "4pam", "8pam")
COMPLEX_NAMES = (
    *("bpsk", "qpsk", "pi4qpsk", "16qam", "8psk", "64qam", "4pam", "8pam"),
    *("16apsk", "32apsk", "32qam", "256qam", "128qam", "16psk"),
)
_TWINS = {"qpsk", "pi4qpsk"}

_FEWEST_SYMBOLS, _MOST_SYMBOLS = 200, 3000
_STRAYS = 0.02  # The share of the symbols that may lie anywhere, as after an impulse.
_LEAST_EVIDENCE = 0.03  # Nats a symbol.
# Half the points' spacing, in deviations of the noise. No larger constellation looks this clean.
_CLEAN = 3.1
_TIE = 0.25  # Nats a symbol: well under the log(2) that twice the points cost.
_MOST_PREDICTABLE = 0.8  # The correlation of symbols with earlier ones; a tone has 1.


@dataclass(frozen=True)
class Lock:
    """A receiver that locked."""

    name: str
    receiver: Any
    symbols: Array
    evidence: float
    """The log-likelihood ratio for each symbol, of these points against Gaussian ones."""
    is_certain: bool
    """Whether every point is used, and the noise is too weak to hide other points."""


def best_lock(
    names: Iterable[str],
    make: Callable[[str], Any],
    samples: Array,
    off_centre: Callable[[Any], float] = lambda _: 0,
) -> Lock | None:
    """Run `make(name)` on the samples for each name.

    QPSK and pi/4-QPSK differ only by their carrier, so a tie goes to the least `off_centre`.
    """
    locks: list[Lock] = []
    for name in names:
        if any(lock.is_certain and {lock.name, name} != _TWINS for lock in locks):
            break
        if lock := _attempt(name, make(name), samples):
            locks.append(lock)
    if not locks:
        return None
    longest = max(len(lock.symbols) for lock in locks)
    best = max(
        (lock for lock in locks if len(lock.symbols) > longest / 4), key=lambda lock: lock.evidence
    )
    twins = [
        lock
        for lock in locks
        if {lock.name, best.name} == _TWINS and lock.evidence > best.evidence - _TIE
    ]
    return min([best, *twins], key=lambda lock: off_centre(lock.receiver)) if twins else best


def _attempt(name: str, receiver: Any, samples: Array) -> Lock | None:
    parts = receiver.process(samples, reliability=True), receiver.flush(reliability=True)
    locked = np.concatenate([symbols[reliability > 0] for symbols, reliability in parts])
    points = modulation_points(name)
    if len(locked) < _FEWEST_SYMBOLS or _is_predictable(locked):
        return None
    evidence, deviation, uses = _evidence(locked[:: -(-len(locked) // _MOST_SYMBOLS)], points)
    if not evidence > _LEAST_EVIDENCE:
        return None
    spacing = np.sort(np.abs(points[:, None] - points))[:, 1].min()
    is_certain = spacing / 2 > _CLEAN * deviation and uses.min() > uses.mean() / 4
    return Lock(name, receiver, locked, evidence, is_certain)


def _is_predictable(symbols: Array) -> bool:
    """Carriers, and tones in AM or FM, can fall on a constellation too, but they carry no data."""
    likeness = np.abs(np.fft.ifft(np.abs(np.fft.fft(symbols)) ** 2))
    return bool(likeness[1:33].max() > _MOST_PREDICTABLE * likeness[0])


def _evidence(symbols: Array, points: Array) -> tuple[float, float, Array]:
    """Return the evidence, the noise's deviation and each point's uses, as EM fits them."""
    half_dimensions = 1 if np.iscomplexobj(symbols) else 0.5

    def gaussian(squares: Array, variance: float) -> Array:
        return np.asarray(np.exp(-squares / (2 * variance)) / variance**half_dimensions)

    powers = np.abs(symbols).astype(float) ** 2
    anywhere = gaussian(powers, powers.mean() / (2 * half_dimensions)) + 1e-300
    squares = np.abs(symbols[:, None] - points).astype(float) ** 2
    variance = float(squares.min(axis=1).mean()) / (2 * half_dimensions)
    for _ in range(4):
        variance = max(variance, 1e-9)
        each = gaussian(squares, variance) * ((1 - _STRAYS) / len(points))
        total = each.sum(axis=1) + _STRAYS * anywhere
        shares = each / total[:, None]
        variance = float(np.sum(shares * squares) / shares.sum()) / (2 * half_dimensions)
    return float(np.mean(np.log(total / anywhere))), variance**0.5, shares.sum(axis=0)
