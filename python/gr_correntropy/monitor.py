"""The record that is kept of a block as it runs over a stream, in bounded memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array

EXCERPT_SYMBOLS = 4096
_FIRST_INTERVAL = 128
_MAX_READINGS = 512


@dataclass(frozen=True)
class Reading:
    """The block's state when it had put out the symbol with this index."""

    symbol: int
    locked: bool
    mer: float
    frequency_offset: float | None = None
    """In cycles a symbol."""
    impulse_rate: float | None = None
    restarts: int = 0
    snr: float | None = None
    clock_error: float | None = None


class Monitor(ABC):
    """Reads a block at intervals, which lengthen as the stream does."""

    response_name: str

    def __init__(self, block: Any, sps: int, dtype: Any) -> None:
        self.block = block
        self.symbols = 0
        self.is_silent = True
        self.readings: list[Reading] = []
        self.response: Array = np.zeros(1)
        """An impulse response at `sps` taps a symbol, from the last reading in lock."""
        self.sps = sps
        self.before: Array = np.empty(0, dtype)
        self.after: Array = np.empty(0, dtype)
        """An excerpt of the output in lock, or while there is none, of the last output."""
        self._interval = _FIRST_INTERVAL

    @abstractmethod
    def run(self, chunks: Iterable[Array], bits: bool = False) -> Iterator[Array]:
        """Yield each symbol, or a row of its soft bits, with no filler and including the tail."""

    @abstractmethod
    def first_lock(self) -> int | None:
        """Return the index of the first symbol in lock, or None."""

    @abstractmethod
    def locked_share(self) -> float:
        """Return the share of the symbols that were in lock."""

    def reacquisitions(self) -> int | None:
        """Return how often the lock was won again, or None if the block does not tell."""
        if not hasattr(self.block, "first_lock"):
            return None
        return max(0, int(self.block.restarts()) + int(self.block.locked()) - 1)

    def _extend_excerpt(self, before: Array, after: Array) -> None:
        self.before = np.append(self.before, before[-EXCERPT_SYMBOLS:])[-EXCERPT_SYMBOLS:]
        self.after = np.append(self.after, after[-EXCERPT_SYMBOLS:])[-EXCERPT_SYMBOLS:]

    def _record(self, reading: Reading) -> None:
        self.readings.append(reading)
        if len(self.readings) == _MAX_READINGS:
            self.readings = self.readings[1::2]
            self._interval *= 2
