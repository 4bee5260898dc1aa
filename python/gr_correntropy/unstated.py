"""Finds what `equalize` was not told."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from gnuradio.correntropy.identification import UNKNOWN, Samples, Signal, identify, identify_symbols

from .capture import Capture
from .chain import sample_rate_of
from .errors import CommandError
from .excerpt import excerpt
from .settings import as_options, settings_of

_RATE_TOLERANCE = 0.005  # What auto_receiver can make up for.


def fill_in(capture: Capture, arguments: argparse.Namespace) -> tuple[Capture, dict[str, Any]]:
    """Set the arguments that were left out, and say so. Returns the capture to read, and those."""
    samples, capture = excerpt(capture)
    needs_receiver = any(
        each is not None for each in (arguments.symbol_rate, arguments.frequency, arguments.rolloff)
    )
    may_be_raw = not arguments.sps and bool(arguments.sample_rate or capture.sample_rate)
    signals = _fitting(samples, capture, arguments) if needs_receiver or may_be_raw else []
    if signals:
        settings = settings_of(signals[0])
    else:
        name = UNKNOWN if needs_receiver else identify_symbols(samples, arguments.sps or 1)
        if name == UNKNOWN:
            advice = (
                "Run `gr_correntropy identify` to see what it holds"
                if needs_receiver or may_be_raw
                else "A raw capture needs --sample-rate"
            )
            raise CommandError(
                f"found nothing to lock on in {capture.name}. {advice}; or give --constellation"
            )
        settings = {"constellation": name}
    chosen = {name: value for name, value in settings.items() if getattr(arguments, name) is None}
    vars(arguments).update(chosen)
    among = f" (the strongest of {len(signals)} signals)" if len(signals) > 1 else ""
    print(f"gr_correntropy: chose {' '.join(as_options(chosen))}{among}", file=sys.stderr)
    return capture, chosen


def _fitting(samples: Samples, capture: Capture, arguments: argparse.Namespace) -> list[Signal]:
    """Return the signals that a receiver could lock on with the rate and frequency, if given."""
    rate, frequency = arguments.symbol_rate, arguments.frequency
    try:
        survey = identify(
            samples, sample_rate_of(capture, arguments), symbol_rate=rate, frequency=frequency
        )
    except ValueError as error:
        raise CommandError(str(error)) from error
    return [
        signal
        for signal in survey.signals
        if signal.symbol_rate
        and (rate is None or abs(signal.symbol_rate / rate - 1) <= _RATE_TOLERANCE)
        and (frequency is None or abs(signal.frequency - frequency) <= signal.symbol_rate / 2)
    ]
