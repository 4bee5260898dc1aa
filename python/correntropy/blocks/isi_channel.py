"""A channel with intersymbol interference."""

from __future__ import annotations

import numpy as np
from gnuradio import gr
from numpy.typing import ArrayLike, DTypeLike

from ..channels import channel_taps
from ..scoring import Array
from .base import StreamBlock, as_stream, erase_bad_samples, stream_type

__all__ = ["isi_channel", "isi_channel_cc", "isi_channel_ff"]

_SAMPLES_IN_CACHE = 1 << 15


class isi_channel(StreamBlock):
    """An FIR channel: `y = numpy.convolve(x, taps)`.

    `taps` is a list or a name from `channels.PRESETS`. The stream is float or complex as `dtype`
    says, or else as the taps are.
    """

    def __init__(self, taps: str | ArrayLike = "h1", dtype: DTypeLike | None = None) -> None:
        paths = channel_taps(taps)
        stream = stream_type(dtype, paths, "taps")
        super().__init__([stream], [stream])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._taps = paths.astype(stream)
        self._delay = int(np.abs(paths).argmax())
        self.reset()

    def reset(self) -> None:
        """Forget past samples and zero the count of erased ones."""
        with self._lock:
            self._past = np.zeros(len(self._taps) - 1, self._taps.dtype)
            self._erased = 0

    def taps(self) -> Array:
        """Return the impulse response."""
        return self._taps.copy()

    def set_taps(self, taps: str | ArrayLike) -> None:
        """Change the channel, to one of any length. `delay()` stays as it was."""
        paths = channel_taps(taps)
        paths = paths.astype(stream_type(self._taps.dtype, paths, "taps"))
        with self._lock:
            self._past = np.pad(self._past, (len(paths), 0))[len(self._past) + 1 :]
            self._taps = paths

    def delay(self) -> int:
        """Return the index of the strongest of the first taps given. Tags move by this much."""
        return self._delay

    def erased_samples(self) -> int:
        """Return how many NaN, infinite or huge samples were taken as zero."""
        return self._erased

    def process(self, x: ArrayLike) -> Array:
        """Return `x` through the channel, continuing from the last call."""
        samples = as_stream("x", x, self._taps.dtype)
        output = np.empty_like(samples)
        self._filter(samples, output)
        return output

    def work(self, input_items: list[Array], output_items: list[Array]) -> int:
        """Called by GNU Radio's scheduler."""
        count = len(output_items[0])
        self._filter(input_items[0], output_items[0])
        for tag in self.get_tags_in_window(0, 0, count):
            self.add_item_tag(0, tag.offset + self._delay, tag.key, tag.value, tag.srcid)
        return count

    def _filter(self, samples: Array, output: Array) -> None:
        for start in range(0, len(samples), _SAMPLES_IN_CACHE):
            part = slice(start, start + _SAMPLES_IN_CACHE)
            with self._lock:
                self._filter_part(samples[part], output[part])

    def _filter_part(self, samples: Array, output: Array) -> None:
        line = np.concatenate([self._past, samples])
        newest, count = len(self._past), len(samples)
        self._erased += erase_bad_samples(line[newest:])
        # Tap by tap, since numpy.convolve's rounding depends on where a buffer starts.
        np.multiply(line[newest:], self._taps[0], out=output)
        for age, tap in enumerate(self._taps[1:], 1):
            output += tap * line[newest - age : newest - age + count]
        self._past = line[count:]


class isi_channel_ff(isi_channel):
    """`isi_channel` on a float stream."""

    def __init__(self, taps: str | ArrayLike = "h1") -> None:
        super().__init__(taps, float)


class isi_channel_cc(isi_channel):
    """`isi_channel` on a complex stream."""

    def __init__(self, taps: str | ArrayLike = "h1") -> None:
        super().__init__(taps, complex)
