"""Runs `auto_receiver` over a raw capture."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array

from .monitor import Monitor, Reading


class ReceiverMonitor(Monitor):
    """Monitors `auto_receiver`, whose outputs come in runs of any length."""

    response_name = "Channel"

    def __init__(self, receiver: Any, sample_rate: float, symbol_rate: float, dtype: Any) -> None:
        super().__init__(receiver, 2, dtype)
        self._samples_a_symbol, self._symbol_rate = sample_rate / symbol_rate, symbol_rate
        self._locked_symbols = 0
        self._is_excerpt_locked = False

    def run(self, chunks: Iterable[Array], bits: bool = False) -> Iterator[Array]:
        """Yield one output for each symbol that was sent; with two streams, a pair."""

        def call(method: Any, *samples: Array) -> Array:
            outputs = method(*samples, reliability=True, bits=bits, unequalized=True)
            if outputs[0].ndim == 2:  # The figures are those of the first stream.
                self._note(outputs[0][0], outputs[1][0], outputs[-1][0])
                return np.asarray(outputs[2 if bits else 0]).swapaxes(0, 1)
            self._note(outputs[0], outputs[1], outputs[-1])
            return np.asarray(outputs[2 if bits else 0])

        for chunk in chunks:
            self.is_silent = self.is_silent and not chunk.any()
            step = round(self._interval * self._samples_a_symbol)
            starts = range(0, len(chunk), step)
            yield np.concatenate([call(self.block.process, chunk[k : k + step].T) for k in starts])
        yield call(self.block.flush)

    def first_lock(self) -> int | None:
        """Return the index of the first symbol in lock, or None."""
        first: int | None = self.block.first_lock()
        return first

    def locked_share(self) -> float:
        """Return the share of the symbols that were in lock."""
        return self._locked_symbols / self.symbols

    def _note(self, symbols: Array, reliability: Array, unequalized: Array) -> None:
        if not len(symbols):
            return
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

    def _read(self, was_locked: bool) -> None:
        block = self.block
        if was_locked and len(response := block.channel()):
            self.response = response
        offset = (block.carrier_frequency() - block.frequency()) / self._symbol_rate
        figures = block.impulse_rate(), block.restarts(), block.snr(), block.clock_error()
        self._record(Reading(self.symbols, was_locked, block.mer(), offset, *figures))


def unequalized(receiver: Any, chunks: Iterable[Array]) -> Iterator[Array]:
    """Yield one sample a symbol, with the clock and the carrier found but the echoes left in."""
    for chunk in chunks:
        yield receiver.process(chunk, unequalized=True)[1]
    yield receiver.flush(unequalized=True)[1]
