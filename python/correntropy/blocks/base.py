"""What the Python blocks share: argument checks, erasure of bad samples, and staying alive."""

from __future__ import annotations

import numbers
import threading
from typing import Any, ClassVar, NoReturn

import numpy as np
from gnuradio import gr
from numpy.typing import ArrayLike, DTypeLike

from .._native import _gateway_is_shared, constellation_points
from ..scoring import Array

MAX_POINTS = 4096
_LARGEST_SAMPLE = 1e15  # As in the C++ blocks.
_ROUNDING = 1e-5  # A share of the largest point, as in the C++ blocks.
_SMALLEST_SAMPLE = 1e-30
# Each call of work() costs tens of microseconds in Python, so calls must be long.
BUFFER_ITEMS = 1 << 16


def checked_integer(name: str, value: object, low: int, high: int) -> int:
    """Return `value` if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value}")
    return int(value)


def checked_points(constellation: Any) -> Array:
    """Return a constellation's points, if a link can be made of them."""
    points = constellation_points(constellation)
    if not 2 <= len(points) <= MAX_POINTS:
        raise ValueError(f"constellation must have 2 to {MAX_POINTS} points, not {len(points)}")
    if not np.all(np.abs(points) < _LARGEST_SAMPLE) or len(np.unique(points)) < len(points):
        raise ValueError("constellation must have finite points that all differ")
    return points


def is_real(points: Array) -> bool:
    """Whether points are real but for rounding, as those of `digital.psk_constellation(2)` are."""
    return bool(np.abs(points.imag).max() <= _ROUNDING * np.abs(points).max())


def stream_points(constellation: Any, dtype: DTypeLike | None) -> Array:
    """Return a constellation's points as `stream_type` has them."""
    points = checked_points(constellation)
    if dtype is not None and is_real(points) and np.dtype(dtype).kind == "f":
        points = points.real
    return points.astype(stream_type(dtype, points, "constellation"))


def stream_type(dtype: DTypeLike | None, values: Array, name: str) -> np.dtype[Any]:
    """Return float32 or complex64 as `dtype` asks, or else as `values` need."""
    kind = np.dtype(values.dtype if dtype is None else dtype).kind
    if kind not in "fc":
        raise TypeError(f"dtype must be float or complex, not {dtype!r}")
    if kind == "f" and np.iscomplexobj(values):
        raise ValueError(f"{name} must be real on a float block; use the complex block")
    return np.dtype(np.complex64 if kind == "c" else np.float32)


def as_stream(name: str, samples: ArrayLike, dtype: np.dtype[Any]) -> Array:
    """Return `samples` as a flat array of the stream's type."""
    array = np.asarray(samples)
    if array.dtype.kind not in ("iufc" if dtype.kind == "c" else "iuf"):
        raise TypeError(f"{name} must be an array of {dtype} samples, not of {array.dtype}")
    if array.ndim != 1:
        raise ValueError(f"{name} must have one dimension, not {array.ndim}")
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, dtype)


def erase_bad_samples(samples: Array) -> int:
    """Zero NaN, Inf and huge samples in place and return their count. Denormals become zero."""
    parts = samples.view(np.float32)
    sizes = np.abs(parts)
    if sizes.min(initial=1) >= _SMALLEST_SAMPLE and sizes.max(initial=0) < _LARGEST_SAMPLE:
        return 0
    parts[sizes < _SMALLEST_SAMPLE] = 0
    bad = np.unique(np.flatnonzero(~(sizes < _LARGEST_SAMPLE)) // (len(parts) // len(samples)))
    samples[bad] = 0
    return len(bad)


class StaysAlive:
    """Keeps a connected block from being collected.

    A flowgraph holds no reference to a Python block, and crashes if it runs one that is gone.
    Blocks that no flowgraph holds any more are let go when another block is connected.
    """

    _connected: ClassVar[set[StaysAlive]] = set()
    _connecting: ClassVar[threading.RLock] = threading.RLock()
    gateway: Any

    def to_basic_block(self) -> Any:
        """Return the C++ block; GNU Radio calls this when it makes a connection."""
        block = self.gateway.to_basic_block()
        with StaysAlive._connecting:
            if self not in StaysAlive._connected:
                StaysAlive._connected = {self, *filter(_gateway_is_shared, StaysAlive._connected)}
        return block

    def __reduce__(self) -> NoReturn:
        # Left to Python, pickle's protocols 0 and 1 abort on the C++ block.
        raise TypeError(f"{type(self).__name__} cannot be pickled or copied: make another")


class StreamBlock(StaysAlive, gr.sync_block):
    """A sync block whose state `_lock` guards against setters on other threads."""

    def __init__(self, in_sig: Any, out_sig: Any) -> None:
        gr.sync_block.__init__(self, type(self).__name__, in_sig, out_sig)
        self._lock = threading.RLock()
        for port, _ in enumerate(self.out_sig()):
            self.set_min_output_buffer(port, BUFFER_ITEMS)
