"""Runs an equalizer over samples that are already on the symbol clock."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array

from .monitor import EXCERPT_SYMBOLS, Monitor, Reading
from .streaming import in_multiples, without_first


class EqualizerMonitor(Monitor):
    """Monitors `auto_equalizer` or `equalizer`."""

    response_name = "Equalizer"

    def __init__(self, equalizer: Any, sps: int, dtype: Any) -> None:
        super().__init__(equalizer, sps, dtype)
        self.response = np.asarray(equalizer.taps())
        self._is_automatic = hasattr(equalizer, "first_lock")
        self._line: Array = np.zeros(equalizer.delay(), dtype)
        self._has_locked = self._was_locked = False

    def run(self, chunks: Iterable[Array], bits: bool = False) -> Iterator[Array]:
        """Yield one output for each `sps` samples, aligned with them and including the tail."""
        delay = self.block.delay()
        return without_first(self._run(chunks, delay, bits), delay)

    def first_lock(self) -> int | None:
        """Return the index of the first symbol in lock, or None."""
        if self._is_automatic:
            first: int | None = self.block.first_lock()
            return first
        return next((reading.symbol for reading in self.readings if reading.locked), None)

    def locked_share(self) -> float:
        """Return the share of the readings that were in lock."""
        return sum(reading.locked for reading in self.readings) / len(self.readings)

    def _run(self, chunks: Iterable[Array], delay: int, bits: bool) -> Iterator[Array]:
        def call(method: Any, *samples: Array) -> tuple[Array, Array]:
            """Return the symbols, and what is to be written."""
            return method(*samples, bits=True) if bits else (method(*samples),) * 2

        processed = 0
        for chunk in in_multiples(chunks, self.sps):
            self.is_silent = self.is_silent and not chunk.any()
            rest = chunk
            while len(rest):
                room = (self._interval - processed % self._interval) * self.sps
                samples, rest = rest[:room], rest[room:]
                output, wanted = call(self.block.process, samples)
                processed += len(output)
                self.symbols = max(0, processed - delay)
                self._keep_excerpt(samples[:: self.sps][: len(output)], output)
                if processed % self._interval == 0 and self.symbols:
                    self._read()
                yield wanted
        tail, wanted = call(self.block.flush)
        self.symbols = max(0, processed + len(tail) - delay)
        self._keep_excerpt(np.zeros_like(tail), tail)
        self._read()
        yield wanted

    def _keep_excerpt(self, inputs: Array, output: Array) -> None:
        delay, count = len(self._line), min(len(output), EXCERPT_SYMBOLS)
        line = np.concatenate([self._line, inputs[-count - delay :]])
        self._line = line[len(line) - delay :]
        locked = self.block.locked()
        if (locked and self._was_locked) or not self._has_locked:
            self._extend_excerpt(line[len(line) - delay - count :][:count], output[-count:])
        if locked and not self._has_locked:
            first = self.first_lock()
            in_lock = 0 if first is None else self.symbols - first
            start = max(0, len(self.after) - in_lock)
            self._has_locked, self.before, self.after = (
                True,
                self.before[start:],
                self.after[start:],
            )
        self._was_locked = locked

    def _read(self) -> None:
        block = self.block
        reading = Reading(
            self.symbols,
            block.locked(),
            block.mer(),
            block.frequency_offset() if self._is_automatic else None,
            block.impulse_rate() if self._is_automatic else None,
            block.restarts(),
        )
        if reading.locked:
            self.response = np.asarray(block.taps())
        self._record(reading)
