"""The constellation that `--constellation` names: a built-in one, or a file of points."""

from __future__ import annotations

import os
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.blocks.base import MAX_POINTS, checked_points, is_real
from gnuradio.correntropy.scoring import Array

from .capture import Capture
from .errors import CommandError
from .formats import format_of
from .reading import open_capture

_MAX_TEXT_BYTES = 1 << 20


@dataclass(frozen=True)
class Modulation:
    """What the symbols are."""

    points: Array
    name: str | None = None
    """If it has one, which also gives its bit labels and keying."""
    is_keyed: bool = False
    """Whether only `auto_receiver` knows it, as with OQPSK."""


def modulation_for(capture: Capture, constellation: str, is_complex: bool) -> Modulation:
    """Return the modulation of a name or a file, if real or complex symbols can carry it."""
    modulation = _modulation(constellation)
    if is_complex:
        return modulation
    if modulation.is_keyed or not is_real(modulation.points):
        raise CommandError(
            f"{capture.name} holds real samples, and {constellation} needs complex ones. "
            "If they are I and Q in turn, give --format cf32 or cs16. "
            "If they are audio on a carrier, give --frequency"
        )
    return replace(modulation, points=modulation.points.real)


def _modulation(constellation: str) -> Modulation:
    name = constellation.encode(errors="replace").decode()
    with suppress(ValueError):
        return Modulation(correntropy.constellation_points(name), name)
    try:
        return Modulation(correntropy.modulation_points(name), name, is_keyed=True)
    except ValueError as error:
        if not os.path.exists(constellation):
            raise CommandError(f"{error}. Nor is it a file of points") from error
    read = _from_samples if format_of(constellation) else _from_text
    try:
        return Modulation(checked_points(read(constellation)))
    except ValueError as error:
        raise CommandError(f"{constellation}: {error}") from error


def _from_samples(name: str) -> Array:
    points: Array = np.empty(0, np.float32)
    with ExitStack() as stack:
        for chunk in open_capture(name, None, stack).chunks:
            points = np.append(points, chunk)
            if len(points) > MAX_POINTS:
                raise ValueError(f"it holds more than {MAX_POINTS} points")
    return points


def _from_text(name: str) -> Array:
    """Read a point on each line, as I and Q or as one number, or all points on one line."""
    with open(name, encoding="utf-8-sig") as file:
        lines = file.read(_MAX_TEXT_BYTES).splitlines()
        if file.read(1):
            raise ValueError("it is too large for a list of points")
    rows: list[list[complex]] = []
    for number, line in enumerate(lines, 1):
        words = re.findall(r"[^\s,;\[\]\"]+", re.sub(r"#(\s.*)?$", "", line))
        try:
            values = list(map(_number, words))
        except ValueError:
            if rows or not all(word[0].isalpha() for word in words):
                raise ValueError(f"line {number} is not made of numbers: {line[:60]!r}") from None
            if re.fullmatch(r"q|quadrature|im(ag\w*)?", words[0], re.IGNORECASE):
                raise ValueError(f"its first column is {words[0]}, but I must come first") from None
            continue  # A heading.
        if not values:
            continue
        rows.append(values)
        is_pair = len(words) == 2 and not any(value.imag for value in rows[-1])
        if len(rows) > 1 and (len(words) != len(rows[0]) or not (is_pair or len(words) == 1)):
            raise ValueError(
                f"line {number} is {line[:60]!r}, but each line must hold one point, and all "
                "alike: as 0.5 -0.5, as 0.5-0.5j, or as a real number"
            )
    table = np.array(rows)
    return table @ [1, 1j] if len(rows) > 1 and table.shape[1] == 2 else table.ravel()


def _number(word: str) -> complex:
    if word.startswith("(") and not word.endswith(("j)", "i)")):
        raise ValueError("to a spreadsheet, brackets mean a negative number")
    return complex(re.sub(r"(?<=[\d.])i", "j", word))
