"""The before-and-after figure of `equalize --plot`."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array, decibels
from matplotlib.figure import Figure

from .monitor import Monitor

# Those that Matplotlib writes with no other program's help.
FILE_TYPES = ("png", "pdf", "svg", "svgz", "eps", "ps", "jpg", "jpeg", "tif", "tiff", "webp")


def before_and_after(monitor: Monitor, points: Array, title: str) -> Figure:
    """Draw constellation or eye before and after, MER over time, taps and frequency response."""
    figure = Figure(figsize=(12, 7.5), layout="constrained")
    figure.suptitle(title.encode(errors="replace").decode(), parse_math=False)
    axes = figure.subplot_mosaic("BBBAAA;MMTTRR", gridspec_kw={"height_ratios": [3, 2]})
    before = monitor.before[np.isfinite(monitor.before)]
    _symbols(axes["B"], before, np.percentile(np.abs(before), 90) if len(before) else 0, "Before")
    _symbols(axes["A"], monitor.after, np.abs(points).max(), "After")
    _mer(axes["M"], monitor)
    _taps(axes["T"], monitor.response, monitor.response_name)
    _response(axes["R"], monitor.response, monitor.sps, monitor.response_name)
    for panel in axes.values():
        panel.grid(alpha=0.3)
    return figure


def _symbols(axes: Any, symbols: Array, size: float, title: str) -> None:
    limits = np.array([-1.4, 1.4]) * (size or 1)
    if np.iscomplexobj(symbols):
        axes.plot(symbols.real, symbols.imag, ".", markersize=2, alpha=0.5)
        axes.set(xlim=limits, xlabel="In-phase", ylabel="Quadrature", aspect="equal")
    else:
        axes.plot(symbols, ".", markersize=2, alpha=0.5)
        axes.set(xlabel="Symbol of the excerpt", ylabel="Level at the sampling instant")
    axes.set(title=title, ylim=limits)


def _mer(axes: Any, monitor: Monitor) -> None:
    symbols = [reading.symbol for reading in monitor.readings]
    mer = [reading.mer if reading.locked else np.nan for reading in monitor.readings]
    axes.plot(symbols, mer, ".-", markersize=2, clip_on=False)
    losses = [
        now.symbol for last, now in pairwise(monitor.readings) if now.restarts > last.restarts
    ]
    if losses:
        axes.vlines(
            losses, 0, 1, "C3", ":", label="Lock lost", transform=axes.get_xaxis_transform()
        )
        axes.legend(loc="lower right")
    axes.set(title="MER while locked", xlabel="Symbol", ylabel="dB", xlim=(0, symbols[-1] or 1))
    axes.locator_params("x", nbins=5)


def _taps(axes: Any, taps: Array, name: str) -> None:
    is_complex = np.iscomplexobj(taps)
    axes.stem(np.abs(taps) if is_complex else taps, basefmt="k-")
    axes.set(title=f"{name}'s taps", xlabel="Tap", ylabel="Magnitude" if is_complex else "Value")


def _response(axes: Any, taps: Array, sps: int, name: str) -> None:
    size = max(512, len(taps))
    frequency = np.fft.fftshift(np.fft.fftfreq(size, 1 / sps))
    gain = decibels(np.abs(np.fft.fftshift(np.fft.fft(taps, size))) ** 2)
    axes.plot(frequency, gain)
    axes.set(title=f"{name}'s frequency response", xlabel="Cycles a symbol", ylabel="dB")
