"""A Qt plot of `status` messages. It is not imported with the package, since it needs Qt."""

from __future__ import annotations

import html
import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import ArrayLike
from PyQt5 import QtCore, QtWidgets

# isort: split
import pyqtgraph  # After PyQt5, so that it takes the Qt that GNU Radio uses.

from ..scoring import Array, decibels
from .base import StaysAlive, checked_integer

# For each figure: its name on the axis, and how a caption writes it.
_FIGURES = {
    "ser": ("Symbol error rate", "SER {:.2%}"),
    "mer": ("MER (dB)", "MER {:.1f} dB"),
    "mse": ("MSE (dB)", "MSE {:.1f} dB"),
    "quiet_mse": ("Quiet MSE (dB)", "quiet MSE {:.1f} dB"),
    "tap_error": ("Tap error (dB)", "tap error {:.1f} dB"),
    "kernel_width": ("Kernel width", "width {:.3g}"),
    "snr": ("Es/N0 (dB)", "Es/N0 {:.1f} dB"),
    "carrier_frequency": ("Carrier frequency", "carrier {:+.6g}"),
    "clock_error": ("Clock error", "clock {:+.2e}"),
    "frequency_offset": ("Cycles a symbol", "offset {:+.2g}"),
    "impulse_rate": ("Impulse rate", "impulses {:.1%}"),
}
_RESPONSES = {"taps": "Tap", "channel": "Half symbols"}
_COLOURS = ("#1f4fd8", "#d62728", "#1a8f3a", "#000000", "#c020c0", "#e08000")
_REDRAW_MS = 100


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


class _Input:
    """The recent messages of one port."""

    def __init__(self, port: str, history: int) -> None:
        self.__name__ = f"_on_{port}"  # GNU Radio looks a handler up on its block by this name.
        self.messages: deque[dict[str, Any]] = deque(maxlen=history)
        self.reference: Array = np.zeros(0)

    def __call__(self, message: Any) -> None:
        try:
            status = dict(pmt.to_python(message))
            for key in _RESPONSES:
                status[key] = np.asarray(status.get(key, ()), complex).ravel()
        except Exception as error:  # Any exception that left here would hang the flowgraph.
            gr.logger("status_display").warn(f"ignored a message that is no status: {error}")
            return
        reference = self.reference  # Another thread may replace it.
        if len(status["taps"]) == len(reference) > 0:
            status["tap_error"] = decibels(np.sum(np.abs(status["taps"] - reference) ** 2))
        self.messages.append(status)


class status_display(StaysAlive, gr.basic_block):
    """Plots the taps, or one figure over time, from the `status` ports of other blocks.

    There is an input for each of `labels`: `status` if there is one, else `status0`, `status1` and
    so on. `figure` is a key of the messages such as "taps", "channel", "mer" or "ser", or
    "tap_error", the distance of the taps from `reference`. The last `history` messages are shown.
    """

    def __init__(
        self,
        title: str = "",
        figure: str = "taps",
        labels: Sequence[str] = ("",),
        reference: ArrayLike = (),
        history: int = 300,
    ) -> None:
        if figure not in (figures := [*_RESPONSES, *_FIGURES]):
            raise ValueError(f"figure must be one of {', '.join(figures)}: {figure!r}")
        if isinstance(labels, str) or not 1 <= len(labels) <= len(_COLOURS):
            raise ValueError(f"labels must be a list of 1 to {len(_COLOURS)} names")
        if QtWidgets.QApplication.instance() is None:
            raise RuntimeError("status_display needs a QApplication: use it in a QT GUI flowgraph")
        gr.basic_block.__init__(self, "status_display", None, None)
        self._figure, self._labels = figure, list(labels)
        history = checked_integer("history", history, 1, 100_000)
        ports = [f"status{index if len(labels) > 1 else ''}" for index in range(len(labels))]
        self._inputs = [_Input(port, history) for port in ports]
        self.set_reference(reference)
        for port, handler in zip(ports, self._inputs, strict=True):
            setattr(self, handler.__name__, handler)
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)
        self._build_widget(title)

    def set_reference(self, reference: ArrayLike) -> None:
        """Change the true taps, for the messages still to come."""
        for source in self._inputs:
            source.reference = np.asarray(reference, complex).ravel()

    def widget(self) -> QtWidgets.QWidget:
        """Return the widget, to be placed in a window."""
        return self._widget

    def _build_widget(self, title: str) -> None:
        self._plot = pyqtgraph.PlotWidget(background="w")
        self._plot.setTitle(f"<b>{html.escape(title)}</b>", color="k")
        self._plot.showGrid(x=True, y=True, alpha=0.15)
        if self._figure == "ser":
            self._plot.setLogMode(y=True)
            self._plot.setYRange(-5, 0)
        across = _RESPONSES.get(self._figure)
        names = (across, "") if across else ("Output item", _FIGURES[self._figure][0])
        for side, name in zip(("bottom", "left"), names, strict=True):
            axis = self._plot.getAxis(side)
            axis.setTextPen("k")
            axis.setLabel(name)
            axis.enableAutoSIPrefix(False)
        style = {"symbolSize": 6, "symbolPen": None} if across else {}
        self._curves = [
            self._plot.plot(pen=colour, **style, **({"symbolBrush": colour} if style else {}))
            for colour in _COLOURS[: len(self._inputs)]
        ]
        self._rings = self._plot.plot(pen=None, symbolSize=12, symbolPen="k", symbolBrush=None)

        self._caption = QtWidgets.QLabel()
        self._caption.setWordWrap(True)
        self._widget = QtWidgets.QWidget()
        self._plot.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Ignored)
        self._plot.setMinimumSize(280, 180)
        layout = QtWidgets.QVBoxLayout(self._widget)
        layout.addWidget(self._plot, stretch=1)
        layout.addWidget(self._caption)
        timer = QtCore.QTimer(self._widget)
        timer.timeout.connect(self._redraw)
        timer.start(_REDRAW_MS)

    def _redraw(self) -> None:
        if self._figure == "taps":
            self._rings.setData(_heights(self._inputs[0].reference))
        captions = []
        for index, source in enumerate(self._inputs):
            messages = list(source.messages.copy())
            if not messages:
                continue
            if self._figure in _RESPONSES:
                self._curves[index].setData(_heights(messages[-1][self._figure]))
            else:
                self._curves[index].setData(*self._trace(messages), connect="finite")
            label = f'<b style="color:{_COLOURS[index]}">{html.escape(self._labels[index])}</b>'
            captions.append(f"{label} {self._describe(messages[-1])}")
        self._caption.setText("<br>".join(captions))

    def _trace(self, messages: list[dict[str, Any]]) -> Array:
        pairs = [(status.get("offset"), status.get(self._figure)) for status in messages]
        trace = np.array([pair for pair in pairs if all(map(_is_number, pair))], float)
        trace = trace.reshape(-1, 2).T
        if self._figure == "ser":
            trace[1, trace[1] <= 0] = np.nan  # No errors has no place on a logarithmic axis.
        return trace

    def _describe(self, status: dict[str, Any]) -> str:
        parts = []
        if "locked" in status:
            parts.append("locked" if status["locked"] is True else "searching")
        # A meter's figures say much the same, so only the plotted one joins its error rate.
        shown = dict.fromkeys(["ser", self._figure]) if "ser" in status else _FIGURES
        parts += [
            _FIGURES[key][1].format(status[key]) for key in shown if _is_number(status.get(key))
        ]
        if isinstance(status.get("centre"), float | complex) and status["centre"]:
            parts.append(f"centre {status['centre']:.3g}")
        return ", ".join(parts)


def _heights(taps: Array) -> Array:
    """Return real taps as they are, and the magnitudes of complex ones."""
    return np.abs(taps) if taps.imag.any() else taps.real
