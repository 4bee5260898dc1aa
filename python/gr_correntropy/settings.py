"""A signal that was identified, as the settings of `equalize`."""

from __future__ import annotations

import math
from typing import Any

from gnuradio.correntropy.identification import Signal


def rounded(value: float, scale: float, digits: int) -> float:
    """Round to the place of the last of so many digits of `scale`."""
    return round(value, digits - 1 - math.floor(math.log10(scale))) + 0.0  # Never -0.


def settings_of(signal: Signal) -> dict[str, Any]:
    """Return values by the names of `equalize`'s arguments, with None for what is not known."""
    rate = signal.symbol_rate
    return {
        "constellation": signal.constellation,
        "symbol_rate": rate and rounded(rate, rate, 6),
        "frequency": rounded(signal.frequency, rate or signal.bandwidth, 4),
        "rolloff": signal.rolloff,
    }


def as_options(settings: dict[str, Any]) -> list[str]:
    """Return the words for a command line. None, and a frequency of 0, need none."""
    words = []
    for name, value in settings.items():
        if value:
            option = f"--{name.replace('_', '-')}"
            text = value if isinstance(value, str) else f"{value:.12g}"
            words += [f"{option}={text}"] if text.startswith("-") else [option, text]
    return words
