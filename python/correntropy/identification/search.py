"""From bands to clocks to locks. Within, frequencies are in cycles a sample."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from .._native import auto_equalizer_cc, auto_equalizer_ff, auto_receiver_cc, auto_receiver_ff
from ..scoring import Array, decibels
from .bands import Band, Spectrum, joined
from .clocks import Clock, find_clocks
from .contest import COMPLEX_NAMES, REAL_NAMES, Lock, best_lock
from .pulses import Shape, is_frequency_keyed
from .spectra import Stretch, cleaned

UNKNOWN = "unknown"

_FEWEST_SAMPLES = 256
_SURVEYED, _PIECE = 1 << 22, 1 << 15  # Samples in all, and in each piece of the survey.
_STRETCHES = (1 << 20, 1 << 22)  # The least and the most samples in which a band is searched.
_SYMBOLS = 8000  # What each receiver is given.
_SPS = 4
_MARGIN = 1.2  # A signal's edges reach below the level at which its band was cut.
_NEAR_ZERO = 0.2  # A real band that starts below this share of its top may be baseband.
# These bound the time that a crowded capture takes.
_MOST_BANDS, _MOST_FAILURES = 32, 10
_MOST_TRIES = 3  # In each band.
_SAME_RATE = 0.01
_STANDS_OUT = 10  # The power ratio by which an unknown signal on top of another is one of its own.
_NEARLY_ALL = 0.9  # Of a band's power: the rest is only the skirt of the band within.
_UNSHAPED = 0.8  # A roll-off from here up stands for a pulse with sidelobes.
_SIDELOBE_POWER, _SIDELOBE_REACH = 0.05, 3  # Of a signal's power, and in its symbol rates.


class Samples(Protocol):
    """An array, or anything that gives one for a slice, such as a file too large to load."""

    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> Array: ...


@dataclass(frozen=True)
class Signal:
    """One signal. Frequencies are in the unit of the sample rate; None is for what is not known."""

    frequency: float
    bandwidth: float
    snr_db: float
    """Es/N0. For an unknown signal, its power over that of the noise in its band."""
    constellation: str = UNKNOWN
    symbol_rate: float | None = None
    rolloff: float | None = None
    """None for MSK and GMSK too."""
    symbols: Array | None = field(default=None, repr=False, compare=False)
    """Some of those that were received."""


@dataclass(frozen=True)
class Survey:
    """The signals of a capture, strongest first, and its spectrum in dB over the noise floor."""

    signals: list[Signal]
    frequencies: Array
    spectrum_db: Array


def identify(
    samples: Samples,
    sample_rate: float = 1,
    *,
    symbol_rate: float | None = None,
    frequency: float | None = None,
) -> Survey:
    """Find the signals in real or complex samples. Of a long capture only some stretches are read.

    A `symbol_rate`, at `frequency` or else at 0, is tried even if the search does not find it.
    """
    if not 0 < sample_rate < math.inf:
        raise ValueError(f"sample_rate must be finite and above 0, not {sample_rate}")
    if symbol_rate is not None and not 0 < symbol_rate < sample_rate:
        raise ValueError(f"symbol_rate must be above 0 and below sample_rate, not {symbol_rate}")
    if np.ndim(samples[:1]) != 1:
        raise ValueError("samples must have one dimension")
    if len(samples) < _FEWEST_SAMPLES:
        return Survey([], np.empty(0), np.empty(0))
    search = _Search(samples)
    search.run()
    if symbol_rate:
        search.try_told(symbol_rate / sample_rate, (frequency or 0) / sample_rate)
    spectrum = search.spectrum
    signals = [
        replace(
            each,
            frequency=float((each.frequency + 0.5) % 1 - 0.5) * sample_rate,
            bandwidth=float(each.bandwidth) * sample_rate,
            symbol_rate=each.symbol_rate and each.symbol_rate * sample_rate,
        )
        for each in search.signals()
    ]
    levels = 10 * np.log10(np.maximum(spectrum.density / spectrum.floor, 0.1))
    return Survey(signals, spectrum.frequencies * sample_rate, levels)


def identify_symbols(samples: Samples, sps: int = 1) -> str:
    """Name the constellation at the start of samples that are already on the symbol clock."""
    start = samples[: 2 * _SYMBOLS * sps]
    is_complex = np.iscomplexobj(start)
    names = [name for name in (COMPLEX_NAMES if is_complex else REAL_NAMES) if name != "pi4qpsk"]
    equalizer = auto_equalizer_cc if is_complex else auto_equalizer_ff
    lock = best_lock(names, lambda name: equalizer(name, sps=sps), start)
    return lock.name if lock else UNKNOWN


def _around(centre: float, width: float) -> Band:
    return Band(centre - width / 2, centre + width / 2)


def _band_of(signal: Signal) -> Band:
    return _around(signal.frequency, signal.bandwidth)


def _is_from(signal: Signal, clock: Clock) -> bool:
    """Whether a clock overlaps a signal, or is a harmonic that its sidelobes carry."""
    if _around(clock.centre, clock.rate + (signal.symbol_rate or 0)).holds(signal.frequency):
        return True
    multiple = clock.rate / (signal.symbol_rate or math.inf) * (1 + clock.is_staggered)
    has_sidelobes = signal.rolloff is None or signal.rolloff >= _UNSHAPED
    is_harmonic = has_sidelobes and abs(multiple - round(multiple)) < _SAME_RATE
    reach = _around(signal.frequency, 2 * _SIDELOBE_REACH * clock.rate)
    return bool((reach if is_harmonic else _band_of(signal)).holds(clock.centre))


class _Search:
    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        count = -(-min(len(samples), _SURVEYED) // _PIECE)
        size = min(len(samples) // count, _PIECE)
        starts = np.linspace(0, len(samples) - size, count).astype(int)
        self._times = starts + size // 2
        pieces = cleaned(np.concatenate([samples[start : start + size] for start in starts]))
        self._is_real = not np.iscomplexobj(pieces)
        self.spectrum = Spectrum(pieces.reshape(count, size))
        self._bands = self.spectrum.bands()
        self._found: list[Signal] = []
        self._failed: list[Clock] = []
        self._held: tuple[slice, Stretch] | None = None

    def run(self) -> None:
        """Search the strongest bands, and then the whole spectrum, which one signal may fill."""
        whole = Band(0, 0.5) if self._is_real else Band(-0.5, 0.5)
        # The width counts just enough to put a main lobe before the band with its sidelobes.
        ranked = sorted(
            [*self._bands, *joined(self._bands)],
            key=lambda band: -self.spectrum.power(band) / band.width**0.1,
        )
        for band in [*ranked[:_MOST_BANDS], whole]:
            if any(self._covers(signal, band) for signal in self._found):
                continue
            stretch = self._stretch_for(band)
            for clocks in self._clocks(stretch, band):
                for clock in itertools.islice(filter(self._is_new, clocks), _MOST_TRIES):
                    self._try(stretch, clock)
            if sum(clock.centre != 0 for clock in self._failed) >= _MOST_FAILURES:
                return  # Real baseband is not counted: it has few constellations to try.

    def try_told(self, rate: float, centre: float) -> None:
        """Try a clock that the search may have missed."""
        band = _around(centre, rate)
        if not any(band.holds(signal.frequency) for signal in self._found):
            self._try(self._stretch_for(band), Clock(rate, centre, 0, 0))

    def signals(self) -> list[Signal]:
        """Return those that locked and the bands that they leave unexplained, strongest first."""
        unknown: list[Band] = []
        level, power = self.spectrum.level, self.spectrum.power
        for band in self._bands:
            if power(band) <= 0 or any(self._explains(signal, band) for signal in self._found):
                continue
            outer = next((each for each in unknown[::-1] if each.holds(band.centre)), None)
            if outer and power(band) > _NEARLY_ALL * power(outer):
                unknown[unknown.index(outer)] = band
            elif not outer or level(band) > _STANDS_OUT * level(outer):
                unknown.append(band)
        signals = self._found + [
            Signal(self.spectrum.centroid(band), band.width, decibels(power(band) / band.width))
            for band in unknown
        ]
        return sorted(signals, key=lambda each: -power(_band_of(each)))[:_MOST_BANDS]

    @staticmethod
    def _covers(signal: Signal, band: Band) -> bool:
        return bool(_band_of(signal).holds(band.centre)) and band.width < _MARGIN * signal.bandwidth

    def _explains(self, signal: Signal, band: Band) -> bool:
        """Whether a band is a signal, a part or a sidelobe of it, or the noise under it."""
        own = _band_of(signal)
        reach = _around(signal.frequency, 2 * _SIDELOBE_REACH * (signal.symbol_rate or 0))
        is_faint = self.spectrum.power(band) < _SIDELOBE_POWER * self.spectrum.power(own)
        return bool((reach if is_faint else own).holds(band.centre) or band.holds(signal.frequency))

    def _is_new(self, clock: Clock) -> bool:
        return not any(_is_from(each, clock) for each in self._found) and not any(
            abs(clock.rate / each.rate - 1) < _SAME_RATE
            and abs(clock.centre - each.centre) < clock.rate / 4
            and clock.is_staggered == each.is_staggered
            for each in self._failed
        )

    def _stretch_for(self, band: Band) -> Stretch:
        """Return the stretch in which a band is strongest."""
        count = min(int(np.clip(2 * _SYMBOLS / band.width, *_STRETCHES)), len(self._samples))
        history = self.spectrum.history(band)
        near = np.abs(self._times[:, None] - self._times) <= count / 2
        middle = int(self._times[np.argmax(near @ history + history)])
        start = min(max(0, middle - count // 2), len(self._samples) - count)
        span = slice(start, start + count)
        if not self._held or self._held[0] != span:
            self._held = span, Stretch(cleaned(self._samples[span]))
        return self._held[1]

    def _clocks(self, stretch: Stretch, band: Band) -> list[list[Clock]]:
        """Return a band's clocks: as real baseband, if it may be that, and on a carrier."""
        clocks = _clocks_in(stretch, band)
        if not self._is_real:
            return [clocks]
        clocks = [each for each in clocks if each.rate / 2 < each.centre < 0.5 - each.rate / 2]
        if band.low > _NEAR_ZERO * band.high:
            return [clocks]
        mirrored = _clocks_in(stretch, Band(-band.high, band.high))
        # A clock near 0 may show in the sidelobe of a baseband signal.
        baseband = [each for each in mirrored + clocks if abs(each.centre) < each.rate]
        baseband.sort(key=lambda each: abs(each.centre) > each.rate / 4)
        return [[replace(each, centre=0) for each in baseband if not each.is_staggered], clocks]

    def _try(self, stretch: Stretch, clock: Clock) -> None:
        if signal := _received(stretch, clock):
            self._found.append(signal)
        else:
            self._failed.append(clock)


def _clocks_in(stretch: Stretch, band: Band) -> list[Clock]:
    samples, centre, rate = stretch.channel(band.centre, _MARGIN * band.width)
    return [
        replace(
            each, rate=each.rate * rate, centre=centre + each.centre * rate, time=each.time / rate
        )
        for each in find_clocks(samples)
    ]


def _received(stretch: Stretch, clock: Clock) -> Signal | None:
    """Return the signal that has this clock, if a receiver locks on it."""
    samples, centre, rate = stretch.channel(clock.centre, _SPS * clock.rate)
    sps, offset = rate / clock.rate, (clock.centre - centre) / clock.rate
    count = round(_SYMBOLS * sps)
    start = max(0, min(round(clock.time * rate) - count // 2, len(samples) - count))
    samples = samples[start : start + count]
    is_baseband = stretch.is_real and not clock.centre
    # The most that a receiver takes at the capture's own rate.
    widest = (0.5 if stretch.is_real and not is_baseband else 1) / clock.rate - 1
    if widest < 0.06 or len(samples) < _FEWEST_SAMPLES:
        return None
    widest = math.floor(100 * widest - 0.5) / 100
    shape = Shape(samples, sps, offset)
    rolloff = min(shape.rolloff(), widest)

    def receiver(name: str) -> Any:
        if is_baseband:
            return auto_receiver_ff(name, sps, 1, 0, rolloff)
        return auto_receiver_cc(name, sps, _symbols_a_beat(name), offset, rolloff)

    def off_centre(locked: Any) -> float:
        return Shape(samples, sps, locked.carrier_frequency()).best_fit()[0]

    lock: Lock | None
    if is_baseband:
        lock = best_lock(REAL_NAMES, receiver, samples.real)
    elif clock.is_staggered:  # Each of these locks on the others' signals, so the pulse decides.
        names = [name for name in shape.staggered_names() if name == "oqpsk" or widest > 2]
        lock = next(filter(None, (best_lock([name], receiver, samples) for name in names)), None)
    elif sps > _SPS - 0.5 and is_frequency_keyed(samples):
        return None
    else:
        lock = best_lock(COMPLEX_NAMES, receiver, samples, off_centre)
    if not lock:
        return None
    carrier = 0 if is_baseband else lock.receiver.carrier_frequency()
    rolloff = min(Shape(samples, sps, carrier).rolloff(), widest)
    factor = _symbols_a_beat(lock.name)
    return Signal(
        frequency=centre + carrier * clock.rate,
        bandwidth=clock.rate * (1 + rolloff),
        snr_db=lock.receiver.snr(),
        constellation=lock.name,
        symbol_rate=factor * clock.rate * (1 + lock.receiver.clock_error()),
        rolloff=rolloff if factor == 1 else None,
        symbols=lock.symbols,
    )


def _symbols_a_beat(name: str) -> int:
    """MSK's symbols are bits, and come twice as fast as those of the OQPSK that it resembles."""
    return 2 if name in ("msk", "gmsk") else 1
