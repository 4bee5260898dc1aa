"""Takes an oversampled capture to its symbol clock: blanker, matched filter, symbol sync."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

import numpy as np
from gnuradio import correntropy, digital
from gnuradio import filter as filters
from gnuradio.correntropy.scoring import Array

from .errors import CommandError
from .streaming import followed_by_zeros, in_multiples, through_block, without_first

OUTPUT_SPS = 2
DEFAULT_ROLLOFF = 0.35

_MIN_SPS, _MAX_SPS = 2, 10_000
_FILTERED_SPS = 4  # The matched filter decimates to no less than this.
_FILTER_HALF_SYMBOLS = 8
_LEVEL_SYMBOLS = 32
_LOOP_BANDWIDTH = 0.007
_MAX_CLOCK_ERROR = 0.002


class _Leveller:
    """Scales a stream to unit power, and remembers by how much so that it can be undone.

    The timing loop's gain depends on the signal's power. But a gain that follows the data would
    blur the constellation, so only the timing loop is to see it.
    """

    def __init__(self, span: int) -> None:
        self._span = span
        self._first = 0
        self._levels: Array = np.empty(0)  # At the start of each span from `_first` on.

    def level(self, chunks: Iterable[Array]) -> Iterator[Array]:
        held: Array = np.empty((0, self._span), np.float32)
        last_rms = 0.0
        for chunk in in_multiples(chunks, self._span):
            spans = np.pad(chunk, (0, -len(chunk) % self._span)).reshape(-1, self._span)
            rms = np.sqrt(np.square(np.abs(spans), dtype=np.float64).mean(axis=1)) + 1e-30
            # The louder neighbour sets each level, so that a burst's edges are not blown up.
            starts = np.maximum(np.append(last_rms, rms[:-1]), rms)
            self._levels, last_rms = np.append(self._levels, starts), rms[-1]
            spans = np.concatenate([held, spans])
            levels = self._levels[-len(spans) :].astype(np.float32)
            ramp = np.linspace(0, 1, self._span, endpoint=False, dtype=np.float32)
            gains = 1 / (levels[:-1, None] * (1 - ramp) + levels[1:, None] * ramp)
            held = spans[-1:]
            yield (spans[:-1] * gains).ravel()

    def restore(self, samples: Array, positions: Array) -> Array:
        """Undo the scaling of samples taken at these rising positions in the stream."""
        spans = positions / self._span - self._first
        levels = np.interp(spans, np.arange(len(self._levels)), self._levels)
        passed = int(spans[-1])
        self._first, self._levels = self._first + passed, self._levels[passed:]
        return np.asarray(samples * levels.astype(np.float32))


class FrontEnd:
    """Turns `sps` samples a symbol, not always a whole number, into `OUTPUT_SPS`."""

    def __init__(self, sps: float, rolloff: float, is_complex: bool) -> None:
        if not _MIN_SPS <= sps <= _MAX_SPS:
            raise CommandError(
                f"the rates give {sps:g} samples a symbol, and --symbol-rate needs "
                f"{_MIN_SPS} to {_MAX_SPS}. For a capture that holds one sample a symbol, omit it"
            )
        if not 0.05 <= rolloff <= 1:
            raise CommandError(f"--rolloff must be from 0.05 to 1, not {rolloff:g}")
        self._sps, self._rolloff, self._is_complex = sps, rolloff, is_complex
        self._dtype = np.complex64 if is_complex else np.float32
        self._decimation = max(1, int(sps / _FILTERED_SPS))
        self._samples_read = 0

    def run(self, chunks: Iterable[Array]) -> Generator[Array, None, None]:
        """Yield samples on the symbol clock, covering the same time as `chunks`."""
        sps = self._sps / self._decimation
        span = round(_LEVEL_SYMBOLS * sps)
        leveller = _Leveller(span)
        with closing(self._filter(self._blank(chunks))) as filtered:
            # The leveller holds one span back, and the synchronizer a few samples.
            levelled = leveller.level(followed_by_zeros(filtered, 2 * span, self._dtype))
            ports = [self._dtype, np.float32, np.float32]
            position = 0.0
            with closing(through_block(self._synchronizer(sps), levelled, ports)) as synchronized:
                for samples, _, periods in synchronized:
                    edges = np.cumsum(np.append(position, periods / OUTPUT_SPS), dtype=np.float64)
                    positions, position = edges[:-1], edges[-1]
                    inside = np.searchsorted(positions, self._samples_read / self._decimation)
                    if inside:
                        yield leveller.restore(samples[:inside], positions[:inside])

    def _blank(self, chunks: Iterable[Array]) -> Iterator[Array]:
        make = (
            correntropy.impulse_blanker_cc if self._is_complex else correntropy.impulse_blanker_ff
        )
        blanker = make()

        def blanked() -> Iterator[Array]:
            for chunk in chunks:
                self._samples_read += len(chunk)
                yield blanker.process(chunk)
            yield blanker.flush()

        return without_first(blanked(), blanker.delay())

    def _filter(self, chunks: Iterable[Array]) -> Generator[Array, None, None]:
        delay = math.ceil(_FILTER_HALF_SYMBOLS * self._sps / self._decimation)
        reach = delay * self._decimation
        taps = filters.firdes.root_raised_cosine(1, self._sps, 1, self._rolloff, 2 * reach + 1)
        make = filters.fir_filter_ccf if self._is_complex else filters.fir_filter_fff
        padded = followed_by_zeros(chunks, reach, self._dtype)
        with closing(through_block(make(self._decimation, taps), padded, [self._dtype])) as outputs:
            yield from without_first((samples for (samples,) in outputs), delay)

    def _synchronizer(self, sps: float) -> object:
        make = digital.symbol_sync_cc if self._is_complex else digital.symbol_sync_ff
        # Gardner's detector needs neither carrier lock nor decisions. At unit power its slope is
        # about pi times the roll-off, per symbol of timing error.
        slope = math.pi * self._rolloff / sps
        return make(
            digital.TED_GARDNER, sps, _LOOP_BANDWIDTH, 1, slope, _MAX_CLOCK_ERROR * sps, OUTPUT_SPS
        )
