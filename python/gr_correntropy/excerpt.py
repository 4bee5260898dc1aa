"""What `identify` may look at in a capture, which is then still there to be read."""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np
from gnuradio.correntropy.identification import Samples

from .capture import Capture, first_antenna
from .errors import CommandError

HELD_SAMPLES = 1 << 22


def excerpt(capture: Capture) -> tuple[Samples, Capture]:
    """Return all of a long file that can seek, or else the start; and the capture to read on."""
    if (stored := capture.stored) is not None and len(stored) > HELD_SAMPLES:
        return stored, capture
    held, count = [], 0
    while count < HELD_SAMPLES and (chunk := next(capture.chunks, None)) is not None:
        held.append(chunk)
        count += len(chunk)
    if not held:
        raise CommandError(f"{capture.name} is empty: it holds no whole sample")
    start = np.concatenate([first_antenna(chunk) for chunk in held])[:HELD_SAMPLES]
    return start, replace(capture, chunks=itertools.chain(held, capture.chunks))
