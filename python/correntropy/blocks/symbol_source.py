"""Random symbols."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..scoring import Array
from .base import StreamBlock, checked_integer, stream_points

__all__ = ["symbol_source", "symbol_source_c", "symbol_source_f"]

_MAX_SYMBOLS_A_CALL = 1 << 30


class symbol_source(StreamBlock):
    """Equally likely random points of a constellation, the same for the same `seed`.

    The stream is float or complex as `dtype` says, or else as the constellation is.
    """

    def __init__(
        self, constellation: Any = "4pam", seed: int = 0, dtype: DTypeLike | None = None
    ) -> None:
        points = stream_points(constellation, dtype)
        super().__init__(None, [points.dtype])
        self._points = points
        self._seed = checked_integer("seed", seed, 0, 2**64 - 1)
        self.reset()

    def reset(self) -> None:
        """Start the sequence again."""
        self._rng = np.random.default_rng(self._seed)

    def points(self) -> Array:
        """Return the constellation's points."""
        return self._points.copy()

    def process(self, count: int) -> Array:
        """Return the next `count` symbols."""
        count = checked_integer("count", count, 0, _MAX_SYMBOLS_A_CALL)
        return self._points.take(self._rng.integers(len(self._points), size=count))

    def work(self, input_items: list[Array], output_items: list[Array]) -> int:
        """Called by GNU Radio's scheduler."""
        output_items[0][:] = self.process(len(output_items[0]))
        return len(output_items[0])


class symbol_source_f(symbol_source):
    """`symbol_source` with a float output."""

    def __init__(self, constellation: Any = "4pam", seed: int = 0) -> None:
        super().__init__(constellation, seed, float)


class symbol_source_c(symbol_source):
    """`symbol_source` with a complex output."""

    def __init__(self, constellation: Any = "4pam", seed: int = 0) -> None:
        super().__init__(constellation, seed, complex)
