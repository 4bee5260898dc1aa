# SPDX-License-Identifier: GPL-3.0-or-later
"""The equalizers, receivers and cancellers that we are compared with."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

import numpy as np
from cases import echo, noise, received
from gnuradio import digital
from timing import Samples, Timer

# Two points and four are the cheapest for the peers to decide between.
_SIGNALS = {"ff": "bpsk", "cc": "qpsk"}


class Peers:
    def __init__(self, native_library: Path, timer: Timer) -> None:
        self._library = ctypes.CDLL(str(native_library.resolve()))
        self._timer = timer
        self._rates: dict[tuple[Any, ...], float] = {}

    def liquid(self, kind: str, taps: int, name: str = "eqlms") -> float:
        function = getattr(self._library, f"{name}_{kind}")

        def process(x: Samples) -> None:
            function(ctypes.c_void_p(x.ctypes.data), len(x), taps)

        key = (name, kind, taps)
        if key not in self._rates:
            self._rates[key] = self._timer.calls(process, self._inputs(kind))
        return self._rates[key]

    def symtrack(self, x: Samples, sps: int) -> None:
        """Runs liquid-dsp's whole receiver."""
        self._library.symtrack(x.ctypes, len(x), sps, np.empty(2 * len(x), x.dtype).ctypes)

    def speex(self, taps: int, frame: int) -> float:
        """On 16-bit samples, which are converted before the clock starts."""
        library, length = self._library, self._timer.length
        library.speex_canceller.restype = ctypes.c_void_p
        state = ctypes.c_void_p(library.speex_canceller(frame, taps))
        inputs = [(3000 * make("ff", length)).astype(np.int16) for make in (noise, echo)]

        def process(x: Samples, d: Samples) -> None:
            library.speex_cancel(state, frame, x.ctypes, d.ctypes, len(x))

        rate = self._timer.calls(process, inputs, 32 * frame)
        library.speex_echo_state_destroy(state)
        return rate

    def stock(self, taps: int) -> float:
        """`linear_equalizer` with its fastest rule. It is complex only."""
        key = ("stock", taps)
        if key not in self._rates:
            points = digital.constellation_qpsk().base()
            rules = [
                digital.adaptive_algorithm_lms(points, 1e-4),
                digital.adaptive_algorithm_nlms(points, 1e-2),
                digital.adaptive_algorithm_cma(points, 1e-5, 4),
            ]
            self._rates[key] = max(
                self._timer.flowgraph(
                    digital.linear_equalizer(taps, 1, rule.base()), self._inputs("cc")
                )
                for rule in rules
            )
        return self._rates[key]

    def fastest(self, kind: str, taps: int) -> float:
        return max(self.liquid(kind, taps), self.stock(taps) if kind == "cc" else 0)

    def _inputs(self, kind: str) -> list[Samples]:
        return [received(_SIGNALS[kind], self._timer.length)]
