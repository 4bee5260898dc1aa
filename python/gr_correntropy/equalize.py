"""`gr_correntropy equalize`."""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.scoring import Array
from tqdm import tqdm

from . import front_end
from .capture import Capture
from .destinations import descriptor_named, is_standard_output, replacing
from .errors import CommandError
from .monitor import Monitor
from .points import points_for
from .reading import open_capture
from .report import make_report
from .streaming import in_background, out_of_line
from .writing import Output

_GAIN_SAMPLES = 4096


def run(arguments: argparse.Namespace) -> int:
    """Equalize one capture. OUT is replaced only if the signal locked."""
    _check_options(arguments)
    with ExitStack() as stack:
        capture = open_capture(arguments.input, arguments.format, stack)
        points = points_for(capture, arguments.constellation)
        sample_rate = arguments.sample_rate or capture.sample_rate
        chunks, sps, symbol_rate = _on_symbol_clock(capture, sample_rate, arguments, stack)
        if arguments.rule:
            chunks = _at_scale_of(points, chunks)
        dtype = np.complex64 if capture.is_complex else np.float32
        monitor = Monitor(_equalizer(arguments, points, sps, capture.is_complex), sps, dtype)

        peak = float(np.abs(points).max())
        source_sps = sample_rate / symbol_rate if sample_rate and symbol_rate else sps
        output = Output(arguments.output, capture, source_sps, peak, symbol_rate)
        write = stack.enter_context(output.open(arguments.output_format))
        with ExitStack() as plotting:
            plot_path = _plot_path(arguments)
            draft = plot_path and plotting.enter_context(replacing(plot_path, capture.files))
            out_of_line(write, monitor.run(chunks))
            if not monitor.symbols:
                raise CommandError(f"{capture.name} is empty: it holds no whole sample")
            if draft:
                from .plot import before_and_after

                before_and_after(monitor, points, Path(capture.name).name).savefig(draft)

        report = make_report(monitor, symbol_rate, capture.is_complex)
        text = report.json() if arguments.json else report.text()
        print(text, file=sys.stderr if is_standard_output(arguments.output) else sys.stdout)
        if not report.locked:
            raise CommandError(_why_no_lock(capture, monitor, arguments))
    return 0


def _check_options(arguments: argparse.Namespace) -> None:
    if arguments.symbol_rate and arguments.sps:
        raise CommandError("give --symbol-rate or --sps, not both")
    if arguments.rolloff is not None and not arguments.symbol_rate:
        raise CommandError("--rolloff sets the matched filter, which needs --symbol-rate")


def _on_symbol_clock(
    capture: Capture, sample_rate: float | None, arguments: argparse.Namespace, stack: ExitStack
) -> tuple[Iterator[Array], int, float | None]:
    """Return the equalizer's input, its samples a symbol, and the symbol rate if known."""
    bar = tqdm(total=capture.length, unit="S", unit_scale=True, disable=None, leave=False)
    chunks = stack.enter_context(closing(_with_progress(in_background(capture.chunks), bar)))
    if not arguments.symbol_rate:
        sps = arguments.sps or 1
        return chunks, sps, sample_rate and sample_rate / sps
    if not sample_rate:
        raise CommandError(f"{capture.name} does not state its rate: give --sample-rate")
    rolloff = front_end.DEFAULT_ROLLOFF if arguments.rolloff is None else arguments.rolloff
    receiver = front_end.FrontEnd(sample_rate / arguments.symbol_rate, rolloff, capture.is_complex)
    synchronized = stack.enter_context(closing(receiver.run(chunks)))
    return synchronized, front_end.OUTPUT_SPS, arguments.symbol_rate


def _with_progress(chunks: Iterable[Array], bar: tqdm[Any]) -> Generator[Array, None, None]:
    with bar:
        for chunk in chunks:
            yield chunk
            bar.update(len(chunk))


def _at_scale_of(points: Array, chunks: Iterable[Array]) -> Iterator[Array]:
    """Apply the one gain that suits the first samples: a bare rule has no gain control."""
    stream = iter(chunks)
    start: Array = np.empty(0, np.float32)
    while len(start) < _GAIN_SAMPLES and (chunk := next(stream, None)) is not None:
        start = np.append(start, chunk)
    sizes = np.abs(start[:_GAIN_SAMPLES])
    sizes = sizes[(sizes > 0) & np.isfinite(sizes)]
    # The mean magnitude with impulses capped, since that of a constellation is known.
    level = np.minimum(sizes, 2.5 * np.median(sizes)).mean() if len(sizes) else 1
    gain = float(np.abs(points).mean() / level)
    return (chunk * gain for chunk in itertools.chain([start], stream))


def _equalizer(arguments: argparse.Namespace, points: Array, sps: int, is_complex: bool) -> Any:
    settings: dict[str, Any] = {"sps": sps}
    if arguments.taps:
        settings["num_taps"] = arguments.taps
    if arguments.rule:
        kind, settings["rule"] = "equalizer", getattr(correntropy, arguments.rule)()
    else:
        kind, settings["remove_impulses"] = "auto_equalizer", not arguments.keep_impulses
    try:
        return getattr(correntropy, f"{kind}_{'cc' if is_complex else 'ff'}")(points, **settings)
    except ValueError as error:
        raise CommandError(str(error)) from error


def _plot_path(arguments: argparse.Namespace) -> Path | None:
    if arguments.plot is None:
        return None
    from .plot import FILE_TYPES

    if not arguments.plot and descriptor_named(arguments.output) is not None:
        raise CommandError("--plot needs a file name when OUT is an open stream")
    path = Path(arguments.plot or Path(arguments.output).with_suffix(".png"))
    if path.suffix[1:].lower() not in FILE_TYPES:
        raise CommandError(f"--plot needs a name that ends in .png, .pdf or .svg, not {path}")
    if os.path.realpath(path) == os.path.realpath(arguments.output):
        raise CommandError(f"{path} cannot be both OUT and the plot")
    return path


def _why_no_lock(capture: Capture, monitor: Monitor, arguments: argparse.Namespace) -> str:
    if monitor.equalizer.erased_samples() > monitor.symbols / 1000:
        cause = "many samples are NaN, infinite or huge, so the format is probably wrong"
    elif monitor.is_silent:
        cause = "it is silent"
    elif monitor.symbols < 1000:
        cause = f"{monitor.symbols} symbols may be too few"
    elif arguments.rule:
        cause = "a bare rule needs a nearly open eye and no carrier offset; try without --rule"
    elif arguments.symbol_rate:
        cause = "check the constellation, the format and both rates, and that the signal is centred"
    else:
        cause = "check the constellation and the format; if it is oversampled, give --symbol-rate"
    is_stream = descriptor_named(arguments.output) is not None
    kept = "" if is_stream else f" {arguments.output} was not written."
    return f"{capture.name} never locked as {arguments.constellation}: {cause}.{kept}"
