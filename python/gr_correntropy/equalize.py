"""`gr_correntropy equalize`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array
from tqdm import tqdm

from .antennas import side_by_side
from .capture import Capture
from .chain import has_complex_symbols, make_chain
from .destinations import binary_file, descriptor_named, is_standard_output, replacing
from .errors import CommandError
from .formats import STANDARD_STREAM
from .monitor import Monitor
from .packet_records import PacketRecords, check_frame_options
from .points import modulation_for
from .reading import open_capture
from .report import make_report
from .streaming import in_background, out_of_line
from .writing import Output, Write


def run(arguments: argparse.Namespace) -> int:
    """Equalize one capture. OUT is replaced only if the signal locked."""
    _check_options(arguments)
    with ExitStack() as stack:
        names = [arguments.input, *arguments.antenna]
        capture = side_by_side([open_capture(name, arguments.format, stack) for name in names])
        chosen = None
        if arguments.constellation is None:
            from .unstated import fill_in

            capture, chosen = fill_in(capture, arguments)
        is_complex = has_complex_symbols(capture, arguments)
        modulation = modulation_for(capture, arguments.constellation, is_complex)
        bar = tqdm(total=capture.length, unit="S", unit_scale=True, disable=None, leave=False)
        chunks = stack.enter_context(closing(_with_progress(in_background(capture.chunks), bar)))
        monitor, symbols = make_chain(capture, chunks, modulation, arguments)

        sps, symbol_rate = _rates(capture, arguments)
        peak = float(np.abs(modulation.points).max())
        records = PacketRecords(monitor.block, symbol_rate, arguments) if arguments.length else None

        def opened(name: str) -> Callable[[Any], object]:
            output = Output(name, capture, is_complex, sps, peak, symbol_rate)
            if records:
                return stack.enter_context(binary_file(name, capture.files)).write
            if arguments.bits:
                is_hard, width = arguments.bits == "hard", monitor.block.bits_per_symbol()
                return stack.enter_context(
                    output.open_bits(arguments.output_format, is_hard, width)
                )
            return stack.enter_context(output.open(arguments.output_format))

        outputs = [arguments.output, *filter(None, [arguments.second])]
        write = _each_stream([opened(name) for name in outputs])
        with ExitStack() as plotting:
            plot_path = _plot_path(arguments)
            draft = plot_path and plotting.enter_context(replacing(plot_path, capture.files))
            out_of_line(write, records.lines(symbols) if records else symbols)
            if not monitor.symbols:
                raise CommandError(f"{capture.name} is empty: it holds no whole sample or symbol")
            if draft:
                from .plot import before_and_after

                before_and_after(monitor, modulation.points, Path(capture.name).name).savefig(draft)

        report = make_report(monitor, symbol_rate, is_complex, records.count if records else None)
        text = report.json(chosen) if arguments.json else report.text()
        print(text, file=sys.stderr if any(map(is_standard_output, outputs)) else sys.stdout)
        if not report.locked:
            raise CommandError(_why_no_lock(capture, monitor, arguments))
        if report.frames == 0:
            raise CommandError(
                f"{capture.name} locked as {arguments.constellation}, but has no frame with the "
                f"sync word {arguments.sync}: check the word, its bit order and the points' labels"
            )
    return 0


def _each_stream(writes: list[Write]) -> Callable[[Any], object]:
    """Return what writes a chunk, which with two streams has a column for each."""
    if len(writes) == 1:
        return writes[0]
    return lambda chunk: [write(chunk[:, k].copy()) for k, write in enumerate(writes)]


def _check_options(arguments: argparse.Namespace) -> None:
    check_frame_options(arguments)
    if arguments.second and os.path.realpath(arguments.second) == os.path.realpath(
        arguments.output
    ):
        raise CommandError(
            f"{arguments.second} cannot hold both streams: give --second another name"
        )
    if arguments.antenna and STANDARD_STREAM in arguments.antenna:
        raise CommandError("--antenna takes a file: only IN can be standard input")
    if arguments.symbol_rate and arguments.sps:
        raise CommandError("give --symbol-rate or --sps, not both")
    if arguments.constellation is None and not arguments.sps:
        return  # The symbol rate will be found.
    if arguments.rolloff is not None and not arguments.symbol_rate:
        raise CommandError("--rolloff sets the matched filter, which needs --symbol-rate")
    if arguments.frequency is not None and not arguments.symbol_rate:
        raise CommandError("--frequency tunes the receiver, which needs --symbol-rate")


def _rates(capture: Capture, arguments: argparse.Namespace) -> tuple[float, float | None]:
    """Return the capture's samples a symbol, and its symbol rate if that is known."""
    sample_rate = arguments.sample_rate or capture.sample_rate
    sps = sample_rate / arguments.symbol_rate if arguments.symbol_rate else arguments.sps or 1
    return sps, arguments.symbol_rate or (sample_rate and sample_rate / sps)


def _with_progress(chunks: Iterable[Array], bar: tqdm[Any]) -> Generator[Array, None, None]:
    with bar:
        for chunk in chunks:
            yield chunk
            bar.update(len(chunk))


def _plot_path(arguments: argparse.Namespace) -> Path | None:
    if arguments.plot is None:
        return None
    from .plot import picture_path

    if not arguments.plot and descriptor_named(arguments.output) is not None:
        raise CommandError("--plot needs a file name when OUT is an open stream")
    path = picture_path(arguments.plot or Path(arguments.output).with_suffix(".png"))
    if os.path.realpath(path) == os.path.realpath(arguments.output):
        raise CommandError(f"{path} cannot be both OUT and the plot")
    return path


def _why_no_lock(capture: Capture, monitor: Monitor, arguments: argparse.Namespace) -> str:
    if monitor.block.erased_samples() > monitor.symbols / 1000:
        cause = "many samples are NaN, infinite or huge, so the format is probably wrong"
    elif monitor.is_silent:
        cause = "it is silent"
    elif monitor.symbols < 1000:
        cause = f"{monitor.symbols} symbols may be too few"
    elif arguments.rule:
        cause = "a bare rule needs a nearly open eye and no carrier offset; try without --rule"
    else:
        cause = monitor.block.diagnosis()
        if not arguments.symbol_rate:
            cause += (
                ". A raw capture needs --symbol-rate, and one on the symbol clock may need --sps"
            )
    is_stream = descriptor_named(arguments.output) is not None
    kept = "" if is_stream else f" {arguments.output} was not written."
    return f"{capture.name} never locked as {arguments.constellation}: {cause}.{kept}"
