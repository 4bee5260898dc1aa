"""`gr_correntropy identify`."""

from __future__ import annotations

import argparse
import json
import math
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gnuradio.correntropy.identification import UNKNOWN, Signal, Survey, identify

from .capture import Capture
from .chain import sample_rate_of
from .destinations import replacing
from .errors import warn
from .excerpt import HELD_SAMPLES, excerpt
from .formats import STANDARD_STREAM
from .reading import open_capture
from .settings import as_options, rounded, settings_of
from .sketch import sketch

_NOTHING = {"constellation": UNKNOWN, "symbol_rate": None, "frequency": None, "rolloff": None}
# Each key's heading and format.
_COLUMNS = {
    "frequency": ("Centre, Hz", ".12g"),
    "bandwidth": ("Width, Hz", ".12g"),
    "symbol_rate": ("Symbol rate", ".12g"),
    "rolloff": ("Roll-off", ".2f"),
    "constellation": ("Constellation", ""),
    "snr_db": ("SNR, dB", ".1f"),
}


def run(arguments: argparse.Namespace) -> int:
    """List the signals in one capture. To find none is an answer too, and no failure."""
    with ExitStack() as stack:
        capture = open_capture(arguments.input, arguments.format, stack)
        sample_rate = sample_rate_of(capture, arguments)
        draft = None
        if arguments.plot is not None:
            from .plot import picture_path, signals_found

            path = picture_path(arguments.plot or f"{_stem(arguments)}-signals.png")
            draft = stack.enter_context(replacing(path, capture.files))
        samples, capture = excerpt(capture)
        if len(samples) == HELD_SAMPLES and capture.length != HELD_SAMPLES:
            seconds = HELD_SAMPLES / sample_rate
            warn(f"{capture.name} cannot seek, so only its first {seconds:.3g} s are searched")
        survey = identify(samples, sample_rate)
        if draft:
            signals_found(survey, Path(capture.name).name).savefig(draft)

    rows = [_row(each, k, capture, arguments) for k, each in enumerate(survey.signals, 1)]
    if arguments.json:
        strongest = (
            rows[0] if rows else _NOTHING | dict.fromkeys(("bandwidth", "snr_db", "command"))
        )
        print(json.dumps(strongest | {"signals": rows}))
    else:
        print(_text(rows, survey))
    return 0


def _stem(arguments: argparse.Namespace) -> str:
    return "input" if arguments.input == STANDARD_STREAM else Path(arguments.input).stem.lstrip("-")


def _row(
    signal: Signal, number: int, capture: Capture, arguments: argparse.Namespace
) -> dict[str, Any]:
    settings, command = settings_of(signal), None
    if signal.constellation != UNKNOWN:
        name = arguments.input
        if name.startswith("-") and name != STANDARD_STREAM:
            name = f"./{name}"
        kind = "cf32" if capture.is_complex or settings["frequency"] else "f32"
        given = {"format": arguments.format, "sample_rate": arguments.sample_rate}
        files = name, f"{_stem(arguments)}-{number}.{kind}"
        command = shlex.join(["gr_correntropy", "equalize", *files, *as_options(given | settings)])
    return settings | {
        "bandwidth": rounded(signal.bandwidth, signal.bandwidth, 3),
        "snr_db": round(signal.snr_db, 1) if math.isfinite(signal.snr_db) else None,
        "command": command,
    }


def _text(rows: list[dict[str, Any]], survey: Survey) -> str:
    if not rows:
        return f"{UNKNOWN}: no signal stands out of the noise"
    table = [["", *(heading for heading, _ in _COLUMNS.values())]]
    for number, row in enumerate(rows, 1):
        cells = (
            "-" if row[key] is None else format(row[key], form)
            for key, (_, form) in _COLUMNS.items()
        )
        table.append([str(number), *cells])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.rjust, cells, widths)) for cells in table]
    commands = [row["command"] for row in rows if row["command"]]
    return "\n".join([*sketch(survey), "", *lines, "", *commands]).rstrip()
