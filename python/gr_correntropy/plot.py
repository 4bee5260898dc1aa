"""The figures of `--plot`."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gnuradio.correntropy.scoring import Array, decibels
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from .errors import CommandError
from .monitor import Monitor

if TYPE_CHECKING:
    from gnuradio.correntropy.identification import Survey

# Those that Matplotlib writes with no other program's help.
_FILE_TYPES = ("png", "pdf", "svg", "svgz", "eps", "ps", "jpg", "jpeg", "tif", "tiff", "webp")
_MOST_PANELS, _MOST_NAMES = 4, 8


def picture_path(name: str | Path) -> Path:
    """Return the path of a plot, if its type can be written."""
    if Path(name).suffix[1:].lower() not in _FILE_TYPES:
        raise CommandError(f"--plot needs a name that ends in .png, .pdf or .svg, not {name}")
    return Path(name)


def _titled(title: str, height: float) -> Figure:
    figure = Figure(figsize=(12, height), layout="constrained")
    figure.suptitle(title.encode(errors="replace").decode(), parse_math=False)
    return figure


def signals_found(survey: Survey, title: str) -> Figure:
    """Draw the spectrum with each signal marked, and the symbols of the strongest that locked."""
    numbered = list(enumerate(survey.signals, 1))
    locked = [
        (k, each.constellation, each.symbols) for k, each in numbered if each.symbols is not None
    ]
    figure = _titled(title, 7 if locked else 4)
    grid = figure.add_gridspec(2 if locked else 1, min(len(locked), _MOST_PANELS) or 1)
    axes = figure.add_subplot(grid[0, :])
    axes.plot(survey.frequencies, survey.spectrum_db, "k", linewidth=0.6)
    axes.set(xlabel="Frequency", ylabel="dB over the noise floor")
    axes.xaxis.set_major_formatter(EngFormatter("Hz"))
    axes.margins(0, 0.2)
    axes.set_xlim(axes.get_xlim())
    for number, signal in numbered:
        low, high = signal.frequency - signal.bandwidth / 2, signal.frequency + signal.bandwidth / 2
        axes.axvspan(low, high, color="C7" if signal.symbols is None else "C0", alpha=0.2)
        label = f"{number}: {signal.constellation}" if number <= _MOST_NAMES else str(number)
        place = signal.frequency, 0.94 - 0.06 * (number % 2)
        axes.annotate(label, place, xycoords=("data", "axes fraction"), ha="center")
    for column, (number, name, symbols) in enumerate(locked[:_MOST_PANELS]):
        size = np.percentile(np.abs(symbols), 95)
        _symbols(figure.add_subplot(grid[1, column]), symbols[-3000:], size, f"{number}: {name}")
    for panel in figure.axes:
        panel.grid(alpha=0.3)
    return figure


def before_and_after(monitor: Monitor, points: Array, title: str) -> Figure:
    """Draw constellation or eye before and after, MER over time, taps and frequency response."""
    figure = _titled(title, 7.5)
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
