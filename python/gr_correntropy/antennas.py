"""Joins the captures of several antennas into one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from gnuradio.correntropy.scoring import Array

from .capture import Capture
from .errors import CommandError, warn


def side_by_side(captures: list[Capture]) -> Capture:
    """Return one capture with all their channels. It has the first one's metadata."""
    first, *others = captures
    rates = {each.sample_rate for each in captures} - {None}
    if len(rates) > 1:
        raise CommandError(
            f"the antennas' files state different rates: {sorted(map(float, filter(None, rates)))}"
        )
    for other in others:
        if other.is_complex != first.is_complex:
            raise CommandError(f"of {first.name} and {other.name}, one is real and one complex")
    if not others:
        return first
    return replace(
        first,
        chunks=_in_step(captures),
        sample_rate=next(iter(rates), None),
        files=[status for each in captures for status in each.files],
        channels=sum(each.channels for each in captures),
    )


def _in_step(captures: list[Capture]) -> Iterator[Array]:
    held: list[Array] = [np.empty(0) for _ in captures]
    while True:
        held = [
            chunk if len(chunk) else next(capture.chunks, chunk)
            for chunk, capture in zip(held, captures, strict=True)
        ]
        count = min(map(len, held))
        if not count:
            break
        yield np.column_stack([chunk[:count] for chunk in held])
        held = [chunk[count:] for chunk in held]
    for chunk, capture in zip(held, captures, strict=True):
        if len(chunk):
            warn(f"{capture.name} is longer than another antenna's file, so its end is left out")
