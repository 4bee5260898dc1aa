"""Chooses and makes the blocks that a capture goes through."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.scoring import Array

from .capture import Capture
from .equalizer_monitor import EqualizerMonitor
from .errors import CommandError, warn
from .monitor import Monitor
from .packet_records import frame_for
from .points import Modulation
from .receiver_monitor import ReceiverMonitor, unequalized

_GAIN_SAMPLES = 4096


def has_complex_symbols(capture: Capture, arguments: argparse.Namespace) -> bool:
    """Whether the capture is IQ, or a real signal on a carrier."""
    return capture.is_complex or bool(arguments.frequency)


def sample_rate_of(capture: Capture, arguments: argparse.Namespace) -> float:
    """Return the rate that was given, or else the one that the capture states."""
    if not (sample_rate := arguments.sample_rate or capture.sample_rate):
        raise CommandError(f"{capture.name} does not state its rate: give --sample-rate")
    return float(sample_rate)


def make_chain(
    capture: Capture, chunks: Iterable[Array], modulation: Modulation, arguments: argparse.Namespace
) -> tuple[Monitor, Iterator[Array]]:
    """Return the monitor of the last block, and that block's outputs."""
    is_complex = has_complex_symbols(capture, arguments)
    dtype = np.complex64 if is_complex else np.float32
    monitor: Monitor
    if arguments.bits and arguments.rule:
        raise CommandError("--bits needs the noise, which a bare rule does not measure")
    if (capture.channels > 1 or arguments.second) and (arguments.rule or not arguments.symbol_rate):
        raise CommandError(
            f"the input has {capture.channels} channels, and only the receiver takes several "
            "antennas or streams: give --symbol-rate, and no --rule"
        )
    if arguments.symbol_rate:
        sample_rate = sample_rate_of(capture, arguments)
        receiver = _receiver(capture, modulation, sample_rate, arguments)
        if not arguments.rule:
            if arguments.taps:
                warn("--taps has no effect with --symbol-rate: the receiver picks its own length")
            monitor = ReceiverMonitor(receiver, sample_rate, arguments.symbol_rate, dtype)
            return monitor, monitor.run(chunks, bool(arguments.bits))
        chunks = unequalized(receiver, chunks)
    elif modulation.is_keyed:
        raise CommandError(f"{modulation.name} is only read from a raw capture: give --symbol-rate")
    if arguments.rule:
        chunks = _at_scale_of(modulation.points, chunks)
    sps = arguments.sps or 1
    monitor = EqualizerMonitor(_equalizer(modulation, sps, is_complex, arguments), sps, dtype)
    return monitor, monitor.run(chunks, bool(arguments.bits))


def _block(name: str, *arguments: Any, **settings: Any) -> Any:
    try:
        return getattr(correntropy, name)(*arguments, **settings)
    except ValueError as error:
        raise CommandError(str(error)) from error


def _receiver(
    capture: Capture, modulation: Modulation, sample_rate: float, arguments: argparse.Namespace
) -> Any:
    if sample_rate == arguments.symbol_rate:
        raise CommandError("the rates give one sample a symbol: leave --symbol-rate out")
    kind = "cc" if capture.is_complex else "fc" if arguments.frequency else "ff"
    settings = {} if arguments.rolloff is None else {"rolloff": arguments.rolloff}
    return _block(
        f"auto_receiver_{kind}",
        modulation.name or modulation.points,
        sample_rate,
        arguments.symbol_rate,
        arguments.frequency or 0,
        frame=frame_for(modulation, arguments),
        antennas=capture.channels,
        streams=2 if arguments.second else 1,
        remove_impulses=not arguments.keep_impulses,
        **settings,
    )


def _equalizer(
    modulation: Modulation, sps: int, is_complex: bool, arguments: argparse.Namespace
) -> Any:
    settings: dict[str, Any] = {"sps": sps}
    if arguments.taps:
        settings["num_taps"] = arguments.taps
    if arguments.rule:
        kind, settings["rule"] = "equalizer", getattr(correntropy, arguments.rule)()
    else:
        kind, settings["remove_impulses"] = "auto_equalizer", not arguments.keep_impulses
        settings["frame"] = frame_for(modulation, arguments)
    name = None if modulation.is_keyed else modulation.name
    return _block(f"{kind}_{'cc' if is_complex else 'ff'}", name or modulation.points, **settings)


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
