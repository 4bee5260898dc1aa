"""Error rate and error power against the sent symbols."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import ArrayLike, DTypeLike

from ..scoring import Array, align, decibels, decide, mean_power, nearest_rotation, symmetries
from .base import (
    StreamBlock,
    as_stream,
    checked_integer,
    erase_bad_samples,
    stream_points,
)

__all__ = ["link_meter", "link_meter_cc", "link_meter_ff"]

_SYMBOLS_IN_CACHE = 1 << 15
_MEDIAN_SAMPLES = 128
# Median over mean of a squared Gaussian error, by the stream's kind.
_MEDIAN_TO_MEAN = {"f": 0.4549, "c": 0.6931}
# Above this share of wrong symbols in a window, delay and rotation are looked for again.
_LOST_SER = 0.35
_STATUS = pmt.intern("status")


class Readings(NamedTuple):
    """A meter's outputs, in port order. All but `ser` are in dB."""

    ser: Any
    mer: Any
    mse: Any
    quiet_mse: Any
    """MSE as judged from the median error, which impulses hardly move: a learning curve."""


class link_meter(StreamBlock):
    """Compares input 0, the received symbols, with input 1, the sent ones.

    It finds the delay (up to `max_delay` symbols) and the constellation's rotation by itself. The
    optional float outputs are the `Readings` of the last whole `window` of symbols, and the
    `status` port publishes each window's as a dict, with its `offset`. `ser()`, `mer()` and `mse()`
    cover every window since `restart_count()`, or since delay or rotation last changed. The
    inputs are float or complex as `dtype` says, or else as the constellation is.
    """

    def __init__(
        self,
        constellation: Any = "4pam",
        window: int = 1000,
        max_delay: int = 1024,
        dtype: DTypeLike | None = None,
    ) -> None:
        points = stream_points(constellation, dtype)
        stream = points.dtype
        outputs = gr.py_io_signature(0, len(Readings._fields), [np.float32])
        super().__init__([stream, stream], outputs)
        self.message_port_register_out(_STATUS)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._window = checked_integer("window", window, 100, 1_000_000)
        self._max_delay = checked_integer("max_delay", max_delay, 0, 1_000_000)
        self._points = points
        self._power = mean_power(points)
        self._rotations = symmetries(points)
        spacing = min(np.partition(np.abs(points - point), 1)[1] for point in points)
        self._harmless_error = float(spacing / 2) ** 2
        self._received = np.zeros(max(window, _SYMBOLS_IN_CACHE), stream)
        self._sent = np.zeros(max_delay + len(self._received), stream)
        self.reset()

    def reset(self) -> None:
        """Forget the alignment and all that was measured."""
        with self._lock:
            self._sent[:] = 0
            self._pending = self._position = self._erased = self._link_delay = 0
            self._rotation = self._rotations[0]
            self.restart_count()
            self._latest = self._readings(np.ones(1), *np.full((2, 1), self._power))[:, 0]

    def restart_count(self) -> None:
        """Make `ser()`, `mer()` and `mse()` cover only what follows. The alignment stays."""
        with self._lock:
            self._errors, self._symbols, self._error_energy = 0, 0, 0.0

    def ser(self) -> float:
        """Return the symbol error rate, or NaN before the first whole window."""
        with self._lock:
            return self._errors / self._symbols if self._symbols else np.nan

    def mse(self) -> float:
        """Return the mean squared error in dB, or NaN before the first whole window."""
        with self._lock:
            return float(decibels(self._error_energy / self._symbols)) if self._symbols else np.nan

    def mer(self) -> float:
        """Return the constellation's power over the mean squared error, in dB."""
        return float(decibels(self._power)) - self.mse()

    def symbols(self) -> int:
        """Return how many symbols `ser()`, `mer()` and `mse()` cover."""
        return self._symbols

    def latest(self) -> Readings:
        """Return the readings of the last whole window."""
        return Readings(*self._latest.tolist())

    def link_delay(self) -> int:
        """Return by how many symbols the received stream lags the sent one."""
        return self._link_delay

    def rotation(self) -> complex:
        """Return the factor by which the received stream is turned."""
        return complex(self._rotation)

    def erased_samples(self) -> int:
        """Return how many NaN, infinite or huge samples were taken as zero."""
        return self._erased

    def process(self, received: ArrayLike, sent: ArrayLike) -> Readings:
        """Return the four outputs as arrays, continuing from the last call."""
        got = as_stream("received", received, self._points.dtype)
        wanted = as_stream("sent", sent, self._points.dtype)
        if len(got) != len(wanted):
            raise ValueError(f"received and sent must be equally long: {len(got)}, {len(wanted)}")
        outputs = list(np.empty((len(Readings._fields), len(got)), np.float32))
        self.work([got, wanted], outputs)
        return Readings(*outputs)

    def work(self, input_items: list[Array], output_items: list[Array]) -> int:
        """Called by GNU Radio's scheduler."""
        received, sent = input_items
        start = 0
        while start < len(received):
            with self._lock:
                part = slice(start, start + len(self._received) - self._pending)
                self._take(received[part], sent[part], [output[part] for output in output_items])
            start = part.stop
        return len(received)

    def _take(self, received: Array, sent: Array, outputs: list[Array]) -> None:
        """Store symbols, measure the windows that they complete, and fill the outputs."""
        first, end = self._pending, self._pending + len(received)
        for store, symbols in (self._received, received), (self._sent[self._max_delay :], sent):
            store[first:end] = symbols
            self._erased += erase_bad_samples(store[first:end])

        windows, self._pending = divmod(end, self._window)
        held = np.column_stack([self._latest, *self._measure_windows(windows)])
        self._latest = held[:, -1]
        lengths = np.diff([first, *range(self._window, end + 1, self._window), end])
        for output, values in zip(outputs, held, strict=False):
            output[:] = np.repeat(values, lengths)

        if windows:
            self._publish(held[:, 1:])
            used, kept = windows * self._window, self._max_delay + self._pending
            self._received[: self._pending] = self._received[used:end]
            self._sent[:kept] = self._sent[used : used + kept]
            self._position += used

    def _publish(self, readings: Array) -> None:
        if pmt.is_null(self.message_subscribers(_STATUS)):
            return
        for count, values in enumerate(readings.T.tolist(), 1):
            status = Readings(*values)._asdict()
            status["offset"] = self._position + count * self._window
            self.message_port_pub(_STATUS, pmt.to_pmt(status))

    def _measure_windows(self, count: int) -> list[Array]:
        """Return the stored windows' readings: in one batch, unless the alignment is lost."""
        batches, done, lost = [], 0, False
        while done < count:
            figures = self._compare(done, 1 if lost else count - done)
            lost = bool(figures[0, 0] > _LOST_SER)
            if lost and self._realign(done):
                figures = self._compare(done, 1)
            failures = np.flatnonzero(figures[0, 1:] > _LOST_SER)
            if len(failures):
                figures = figures[:, : failures[0] + 1]
            for index, (ser, mse, _) in enumerate(figures.T.tolist(), done):
                # Until the delay has passed there is nothing to compare with.
                if self._position + index * self._window >= self._link_delay:
                    self._symbols += self._window
                    self._errors += round(ser * self._window)
                    self._error_energy += mse * self._window
            batches.append(self._readings(*figures))
            done += figures.shape[1]
        return batches

    def _compare(self, first_window: int, count: int) -> Array:
        """Return rows of SER, MSE and quiet MSE, with a column for each window."""
        start, size = first_window * self._window, count * self._window
        got = self._received[start : start + size]
        if self._rotation != 1:
            got = got * got.dtype.type(np.conj(self._rotation))
        wanted = self._sent[start + self._max_delay - self._link_delay :][:size]
        errors = np.square(np.abs(got - wanted))

        doubtful = np.flatnonzero(errors >= self._harmless_error)
        decisions = self._points[decide(got[doubtful], self._points)]
        wrong = doubtful[np.square(np.abs(decisions - wanted[doubtful])) >= self._harmless_error]
        errors = errors.reshape(count, self._window)
        some = np.sort(errors[:, :: max(1, self._window // _MEDIAN_SAMPLES)])
        return np.array(
            [
                np.bincount(wrong // self._window, minlength=count) / self._window,
                errors.mean(axis=1, dtype=np.float64),
                some[:, some.shape[1] // 2] / _MEDIAN_TO_MEAN[got.dtype.kind],
            ]
        )

    def _realign(self, window: int) -> bool:
        """Look for delay and rotation in one window, and return whether they changed."""
        start = window * self._window
        offset, correlation = align(
            self._received[start : start + self._window],
            self._sent[start : start + self._max_delay + self._window],
        )
        found = self._max_delay - offset, nearest_rotation(correlation, self._rotations)
        # A peak within five standard deviations of chance says nothing.
        convincing = abs(correlation) ** 2 > 25 * self._window * self._power
        if not convincing or found == (self._link_delay, self._rotation):
            return False
        self._link_delay, self._rotation = found
        self.restart_count()
        return True

    def _readings(self, ser: Array, mse: Array, quiet_mse: Array) -> Array:
        rows = [ser, decibels(self._power) - decibels(mse), decibels(mse), decibels(quiet_mse)]
        return np.array(rows, np.float32)


class link_meter_ff(link_meter):
    """`link_meter` on float streams."""

    def __init__(
        self, constellation: Any = "4pam", window: int = 1000, max_delay: int = 1024
    ) -> None:
        super().__init__(constellation, window, max_delay, float)


class link_meter_cc(link_meter):
    """`link_meter` on complex streams."""

    def __init__(
        self, constellation: Any = "4pam", window: int = 1000, max_delay: int = 1024
    ) -> None:
        super().__init__(constellation, window, max_delay, complex)
