"""Reads a capture of any format, a piece at a time."""

from __future__ import annotations

import math
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from .capture import (
    CHUNK_SAMPLES,
    MOST_ANTENNAS,
    ByteReader,
    Capture,
    StoredSamples,
    decoded,
    stored_raw,
)
from .choices import FORMATS
from .errors import CommandError, warn
from .formats import RAW_FORMATS, STANDARD_STREAM, RawFormat, format_of
from .sigmf_input import open_sigmf


def open_capture(name: str, file_format: str | None, stack: ExitStack) -> Capture:
    """Open a file or standard input; `stack` closes it."""
    if name == STANDARD_STREAM:
        name, source = "standard input", sys.stdin.fileno()
    elif (file_format or format_of(name)) == "sigmf":
        return open_sigmf(name, stack)
    else:
        source = os.open(name, os.O_RDONLY)
        stack.callback(os.close, source)

    status = os.fstat(source)
    if stat.S_ISDIR(status.st_mode):
        raise CommandError(f"{name} is a folder, not a capture")
    file_format = file_format or format_of(name)
    if file_format is None:
        raise CommandError(
            f"cannot tell the format of {name}: give --format, one of {', '.join(FORMATS)}"
        )
    if file_format == "sigmf":
        raise CommandError("SigMF cannot come from standard input: give the file's name")
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    if size == 0:
        raise CommandError(f"{name} is empty")

    # Unbuffered, so that a reader waiting on a pipe holds no lock when the run is interrupted.
    stream = stack.enter_context(open(source, "rb", buffering=0, closefd=False))  # noqa: SIM115
    if file_format == "wav":
        from .wav_input import open_wav

        capture = open_wav(name, stream, size)
    elif file_format == "npy":
        capture = _open_npy(name, stream, size)
    else:
        raw = RAW_FORMATS[file_format]
        length = None if size is None else size // raw.sample_bytes
        chunks = decoded(name, ByteReader(stream).pieces(), raw)
        stored = stored_raw(name, stream, range(stream.tell(), size), raw) if size else None
        capture = Capture(name, chunks, raw.is_complex, length, stored=stored)
    capture.files.append(status)
    return capture


def _mapped_antennas(
    name: str, stream: Any, shape: tuple[int, ...], dtype: np.dtype[Any], is_by_columns: bool
) -> Capture:
    """The shorter axis is that of the antennas."""
    try:
        values = np.memmap(stream, dtype, "r", stream.tell(), shape, "F" if is_by_columns else "C")
    except (OSError, ValueError) as error:
        raise CommandError(
            f"{name} must be a whole file, since it has several rows: {error}"
        ) from error
    rows = values.T if shape[0] < shape[1] else values
    kind = np.complex64 if dtype.kind == "c" else np.float32
    stored = StoredSamples(len(rows), lambda start, stop: np.array(rows[start:stop], kind))
    starts = range(0, len(rows), CHUNK_SAMPLES)
    chunks = (stored.read(start, start + CHUNK_SAMPLES) for start in starts)
    return Capture(name, chunks, dtype.kind == "c", len(rows), channels=min(shape), stored=stored)


def _open_npy(name: str, stream: Any, size: int | None) -> Capture:
    npy = np.lib.format
    try:
        is_version_1 = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, is_by_columns, dtype = read_header(stream)
    except ValueError as error:
        raise CommandError(f"{name} is not a NumPy .npy file: {error}") from error
    if dtype.kind not in "iufc":
        raise CommandError(f"{name} holds {dtype} values, not samples")
    # Two real columns could as well be I and Q.
    if (
        len(shape) == 2
        and 1 < min(shape) <= MOST_ANTENNAS
        and (dtype.kind == "c" or min(shape) > 2)
    ):
        return _mapped_antennas(name, stream, shape, dtype, is_by_columns)
    if sum(size > 1 for size in shape) > 1:
        raise CommandError(
            f"{name} has shape {shape}: save one row of real or complex samples "
            "(for I and Q columns, x[:, 0] + 1j * x[:, 1]), "
            f"or a complex row for each of up to {MOST_ANTENNAS} antennas"
        )
    raw = RawFormat(np.empty(0, dtype).real.dtype.str, is_complex=dtype.kind == "c")
    length = math.prod(shape)

    def pieces() -> Iterator[bytes]:
        reader = ByteReader(stream)
        yield from reader.pieces(length * raw.sample_bytes)
        if missing := length - reader.position // raw.sample_bytes:
            warn(f"{name} is cut short: its last {missing} samples are missing")
        elif extra := reader.skip():
            warn(f"{name} holds {extra} bytes more than its header states, which are left out")

    stored = None
    if size:
        end = min(size, stream.tell() + length * raw.sample_bytes)
        stored = stored_raw(name, stream, range(stream.tell(), end), raw)
    return Capture(name, decoded(name, pieces(), raw), raw.is_complex, length, stored=stored)
