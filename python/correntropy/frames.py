"""Frames for `auto_receiver` and `auto_equalizer`, and the packets that they give."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import labelled_points, modulation_points

__all__ = ["LONGEST_FRAME", "Packet", "make_frame"]

LONGEST_FRAME = 65_536


@dataclass(frozen=True, eq=False)
class Packet:
    """The unknown symbols of one frame."""

    symbols: NDArray[Any]
    bits: NDArray[np.float32]
    """Soft, by [symbol, bit]: log P(1) / P(0)."""
    place: int
    """The output on which the frame begins."""
    level: float
    """The power of its filtered samples, in dB."""
    mer: float
    offset: float
    """Of its carrier from the nominal frequency."""


def sync_bits(sync: str | bytes | Sequence[int]) -> NDArray[np.uint8]:
    """Return the bits of "0x1ACFFC1D", "0110 1001", bytes or a list, the first sent first."""
    if isinstance(sync, bytes):
        return np.unpackbits(np.frombuffer(sync, np.uint8))
    if isinstance(sync, str):
        digits = re.sub(r"[\s_]", "", sync).lower()
        if re.fullmatch("0x[0-9a-f]+", digits):
            digits = f"{int(digits, 16):0{4 * len(digits[2:])}b}"
        if re.fullmatch("(0b)?[01]+", digits):
            return np.array(list(digits.removeprefix("0b")), np.uint8)
    elif np.ndim(sync) == 1 and len(sync) > 0 and np.isin(sync, (0, 1)).all():
        return np.array(sync, np.uint8)
    raise ValueError(
        f'sync must be bits such as "0110", hex such as "0x1ACF" in quotes, or bytes, got {sync!r}'
    )


def make_frame(
    constellation: Any,
    sync: str | bytes | Sequence[int],
    payload_bits: int,
    *,
    sync_constellation: Any = None,
) -> list[complex]:
    """Return a `frame`: a sync word, and then room for `payload_bits`.

    Bits become symbols by the labels that soft bits use, the most significant first. The payload is
    rounded up to whole symbols. Give `sync_constellation` if the sync word has other points.
    """
    points = _points(constellation)
    sync_points = points if sync_constellation is None else _points(sync_constellation)
    bits, width = sync_bits(sync), _width(sync_points)
    if len(bits) % width:
        raise ValueError(f"sync must fill whole symbols of {width} bits, got {len(bits)} bits")
    if not isinstance(payload_bits, int | np.integer) or payload_bits < 0:
        raise ValueError(f"payload_bits must be a whole number from 0 up, got {payload_bits!r}")
    known = sync_points[bits.reshape(-1, width) @ (1 << np.arange(width)[::-1])]
    unknown = -(-int(payload_bits) // _width(points))
    if len(known) + unknown > LONGEST_FRAME:
        raise ValueError(
            f"a frame must hold at most {LONGEST_FRAME} symbols, got {len(known) + unknown}"
        )
    return [*known.tolist(), *[np.nan] * unknown]


def _points(constellation: Any) -> NDArray[Any]:
    if isinstance(constellation, str):
        points = modulation_points(constellation)
        return points if points.imag.any() else points.real
    return labelled_points(constellation)


def _width(points: NDArray[Any]) -> int:
    width = (len(points) - 1).bit_length()
    if len(points) != 1 << width:
        raise ValueError(f"constellation must have a power of two of points, got {len(points)}")
    return width
