"""Runs `auto_receiver` over a raw capture."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array

from .monitor import Monitor, Reading

_EXTRAS = {"reliability": True, "unequalized": True}


class ReceiverMonitor(Monitor):
    """Monitors `auto_receiver`, whose outputs come in runs of any length."""

    response_name = "Channel"

    def __init__(self, receiver: Any, sample_rate: float, symbol_rate: float, dtype: Any) -> None:
        super().__init__(receiver, 2, dtype)
        self._samples_a_symbol, self._symbol_rate = sample_rate / symbol_rate, symbol_rate
        self._locked_symbols = 0
        self._is_excerpt_locked = False

    def run(self, chunks: Iterable[Array]) -> Iterator[Array]:
        """Yield one output for each symbol that was sent."""
        for chunk in chunks:
            self.is_silent = self.is_silent and not chunk.any()
            step = round(self._interval * self._samples_a_symbol)
            parts = [
                self._note(*self.block.process(chunk[start : start + step], **_EXTRAS))
                for start in range(0, len(chunk), step)
            ]
            yield np.concatenate(parts)
        yield self._note(*self.block.flush(**_EXTRAS))

    def first_lock(self) -> int | None:
        """Return the index of the first symbol in lock, or None."""
        first: int | None = self.block.first_lock()
        return first

    def locked_share(self) -> float:
        """Return the share of the symbols that were in lock."""
        return self._locked_symbols / self.symbols

    def _note(self, symbols: Array, reliability: Array, unequalized: Array) -> Array:
        if not len(symbols):
            return symbols
        self.symbols += len(symbols)
        was_locked = self.block.locked_symbols() > self._locked_symbols
        self._locked_symbols = self.block.locked_symbols()
        if was_locked:
            if not self._is_excerpt_locked:
                self.before, self.after = self.before[:0], self.after[:0]
            self._is_excerpt_locked = True
            self._extend_excerpt(unequalized[reliability > 0], symbols[reliability > 0])
        elif not self._is_excerpt_locked:
            self._extend_excerpt(unequalized, symbols)
        last = self.readings[-1] if self.readings else None
        if not last or last.locked != was_locked or self.symbols - last.symbol >= self._interval:
            self._read(was_locked)
        return symbols

    def _read(self, was_locked: bool) -> None:
        block = self.block
        if was_locked and len(response := block.channel()):
            self.response = response
        offset = (block.carrier_frequency() - block.frequency()) / self._symbol_rate
        figures = block.impulse_rate(), block.snr(), block.clock_error()
        self._record(Reading(self.symbols, was_locked, block.mer(), offset, *figures))


def unequalized(receiver: Any, chunks: Iterable[Array]) -> Iterator[Array]:
    """Yield one sample a symbol, with the clock and the carrier found but the echoes left in."""
    for chunk in chunks:
        yield receiver.process(chunk, unequalized=True)[1]
    yield receiver.flush(unequalized=True)[1]
