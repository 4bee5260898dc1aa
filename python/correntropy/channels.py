"""Named channels with intersymbol interference, at one tap a symbol."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .scoring import Array

MAX_TAPS = 4096

PRESETS: dict[str, tuple[complex, ...]] = {
    "none": (1.0,),
    "h1": (0.26, 0.93, 0.26),
    "h2": (0.304, 0.903, 0.304),
    "proakis_a": (0.04, -0.05, 0.07, -0.21, -0.5, 0.72, 0.36, 0.0, 0.21, 0.03, 0.07),
    "proakis_b": (0.407, 0.815, 0.407),
    "proakis_c": (0.227, 0.46, 0.688, 0.46, 0.227),
    "multipath": (0.12 - 0.1j, 0.92, 0.24 + 0.22j, -0.1 + 0.12j, 0.05 - 0.04j),
}


def channel_taps(channel: str | ArrayLike) -> Array:
    """Return the taps of a preset, or check and return the taps given."""
    if isinstance(channel, str):
        if channel.lower() not in PRESETS:
            raise ValueError(f"taps must be numbers or one of {', '.join(PRESETS)}: {channel!r}")
        channel = PRESETS[channel.lower()]
    taps = np.asarray(channel)
    if taps.ndim != 1 or taps.dtype.kind not in "iufc":
        raise TypeError("taps must be a preset's name or a flat list of numbers")
    if not 1 <= len(taps) <= MAX_TAPS:
        raise ValueError(f"taps must hold 1 to {MAX_TAPS} numbers, not {len(taps)}")
    if not np.all(np.abs(taps) <= 1e12):
        raise ValueError("taps must be finite and at most 1e12 in size")
    return taps.astype(complex) if taps.imag.any() else taps.real.astype(float)
