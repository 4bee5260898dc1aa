"""Runs an equalizer over a stream and keeps a record of it, in bounded memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array

from .streaming import in_multiples, without_first

_FIRST_INTERVAL = 128
_MAX_READINGS = 512
_EXCERPT_SYMBOLS = 4096


@dataclass(frozen=True)
class Reading:
    """The equalizer's state when it had put out the symbol with this index."""

    symbol: int
    locked: bool
    mer: float
    frequency_offset: float | None
    impulse_rate: float | None


class Monitor:
    """Reads an equalizer at even intervals, which lengthen as the stream does."""

    def __init__(self, equalizer: Any, sps: int, dtype: Any) -> None:
        self.equalizer, self.sps = equalizer, sps
        self.symbols = 0
        self.is_silent = True
        self.readings: list[Reading] = []
        self.taps: Array = np.asarray(equalizer.taps())
        """At the last reading in lock."""
        self.before: Array = np.empty(0, dtype)
        self.after: Array = np.empty(0, dtype)
        """An excerpt of the output in lock, or while there is none, of the last output."""
        self._dtype = dtype
        self._interval = _FIRST_INTERVAL
        self._is_automatic = hasattr(equalizer, "first_lock")
        self._line: Array = np.zeros(equalizer.delay(), dtype)
        self._has_locked = self._was_locked = False

    def run(self, chunks: Iterable[Array]) -> Iterator[Array]:
        """Yield one symbol for each `sps` samples, aligned with them and including the tail."""
        delay = self.equalizer.delay()
        return without_first(self._run(chunks, delay), delay)

    def first_lock(self) -> int | None:
        """Return the index of the first symbol in lock, or None."""
        if self._is_automatic:
            first: int | None = self.equalizer.first_lock()
            return first
        return next((reading.symbol for reading in self.readings if reading.locked), None)

    def _run(self, chunks: Iterable[Array], delay: int) -> Iterator[Array]:
        processed = 0
        for chunk in in_multiples(chunks, self.sps):
            self.is_silent = self.is_silent and not chunk.any()
            rest = chunk
            while len(rest):
                room = (self._interval - processed % self._interval) * self.sps
                samples, rest = rest[:room], rest[room:]
                output = self.equalizer.process(samples)
                processed += len(output)
                self.symbols = max(0, processed - delay)
                self._keep_excerpt(samples[:: self.sps][: len(output)], output)
                if processed % self._interval == 0 and self.symbols:
                    self._read()
                yield output
        tail = self.equalizer.flush()
        self.symbols = max(0, processed + len(tail) - delay)
        self._keep_excerpt(np.zeros_like(tail), tail)
        self._read()
        yield tail

    def _keep_excerpt(self, inputs: Array, output: Array) -> None:
        delay, count = len(self._line), min(len(output), _EXCERPT_SYMBOLS)
        line = np.concatenate([self._line, inputs[-count - delay :]])
        self._line = line[len(line) - delay :]
        locked = self.equalizer.locked()
        if (locked and self._was_locked) or not self._has_locked:
            aligned = line[len(line) - delay - count :][:count]
            self.before = np.append(self.before, aligned)[-_EXCERPT_SYMBOLS:]
            self.after = np.append(self.after, output[-count:])[-_EXCERPT_SYMBOLS:]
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
        block = self.equalizer
        reading = Reading(
            self.symbols,
            block.locked(),
            block.mer(),
            block.frequency_offset() if self._is_automatic else None,
            block.impulse_rate() if self._is_automatic else None,
        )
        if reading.locked:
            self.taps = np.asarray(block.taps())
        self.readings.append(reading)
        if len(self.readings) == _MAX_READINGS:
            self.readings = self.readings[1::2]
            self._interval *= 2
