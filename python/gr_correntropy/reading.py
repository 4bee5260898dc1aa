"""Reads a capture of any format, a piece at a time."""

from __future__ import annotations

import json
import os
import re
import stat
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array

from .choices import FORMATS
from .errors import CommandError, warn
from .formats import RAW_FORMATS, STANDARD_STREAM, RawFormat, format_of, sigmf_library

CHUNK_SAMPLES = 1 << 17


@dataclass(frozen=True)
class Capture:
    """An open capture. `chunks` yields float32 or complex64 arrays, none of them empty."""

    name: str
    chunks: Iterator[Array]
    is_complex: bool
    length: int | None = None
    sample_rate: float | None = None
    files: list[os.stat_result] = field(default_factory=list)
    """Every file that it is read from."""


def open_capture(name: str, file_format: str | None, stack: ExitStack) -> Capture:
    """Open a file or standard input; `stack` closes it."""
    if name == STANDARD_STREAM:
        name, source = "standard input", sys.stdin.fileno()
    elif (file_format or format_of(name)) == "sigmf":
        return _open_sigmf(name)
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
        capture = _open_wav(name, source)
    elif file_format == "npy":
        capture = _open_npy(name, stream)
    else:
        raw = RAW_FORMATS[file_format]
        length = None if size is None else size // raw.sample_bytes
        capture = Capture(name, _raw_chunks(name, stream, raw), raw.is_complex, length)
    capture.files.append(status)
    return capture


def _raw_chunks(name: str, stream: Any, raw: RawFormat, length: int = -1) -> Iterator[Array]:
    """Yield the stream's samples: `length` of them if a header has promised that many."""
    partial = np.empty(0, np.uint8)
    while length != 0:
        samples = CHUNK_SAMPLES if length < 0 else min(length, CHUNK_SAMPLES)
        data = np.empty(samples * raw.sample_bytes, np.uint8)
        data[: len(partial)] = partial
        received = stream.readinto(data[len(partial) :])
        if not received:
            break
        samples, extra = divmod(len(partial) + received, raw.sample_bytes)
        partial = data[samples * raw.sample_bytes :][:extra]
        length -= samples
        if samples:
            yield raw.decode(data[: samples * raw.sample_bytes])
    if length > 0:
        warn(f"{name} is cut short: its last {length} samples are missing")
    elif len(partial):
        warn(
            f"{name} ends in a partial sample ({len(partial)} of {raw.sample_bytes} bytes), "
            "which is left out: the file is cut short, or in another format"
        )


def _open_npy(name: str, stream: Any) -> Capture:
    npy = np.lib.format
    try:
        is_version_1 = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    except ValueError as error:
        raise CommandError(f"{name} is not a NumPy .npy file: {error}") from error
    if dtype.kind not in "iufc":
        raise CommandError(f"{name} holds {dtype} values, not samples")
    if sum(size > 1 for size in shape) > 1:
        raise CommandError(
            f"{name} has shape {shape}: save one row of real or complex samples "
            "(for I and Q columns, x[:, 0] + 1j * x[:, 1])"
        )
    raw = RawFormat(np.empty(0, dtype).real.dtype.str, is_complex=dtype.kind == "c")
    length = int(np.prod(shape))
    return Capture(name, _raw_chunks(name, stream, raw, length), raw.is_complex, length)


def _open_wav(name: str, source: int) -> Capture:
    import soundfile

    try:
        sound = soundfile.SoundFile(os.dup(source))
    except soundfile.LibsndfileError as error:
        raise CommandError(f"{name} is not a readable WAV file: {error.error_string}") from error
    if sound.channels > 2:
        raise CommandError(f"{name} has {sound.channels} channels: give mono, or stereo as I and Q")
    # The library reads what there is of a truncated file, and says so only in its log.
    if re.search(r"^data : \d+ \(should be", sound.extra_info, re.MULTILINE):
        warn(f"{name} is cut short: it holds fewer samples than its header states")
    is_complex = sound.channels == 2

    def chunks() -> Iterator[Array]:
        with sound:
            while len(frames := sound.read(CHUNK_SAMPLES, "float32")):
                yield frames.view(np.complex64).ravel() if is_complex else frames

    length = sound.frames if sound.seekable() else None
    return Capture(name, chunks(), is_complex, length, sound.samplerate)


def _load_sigmf(path: Path) -> tuple[Any, list[Path]]:
    """Return the library's view of a recording, and the files that it consists of."""
    sigmf = sigmf_library()
    if path.suffix.lower() == ".sigmf":
        return sigmf.fromarchive(path, skip_checksum=True), [path]
    case = str.upper if path.suffix.isupper() else str.lower
    meta, data = (path.with_suffix(case(suffix)) for suffix in (".sigmf-meta", ".sigmf-data"))
    metadata = json.loads(meta.read_bytes())
    data = sigmf.sigmffile.get_dataset_filename_from_metadata(meta, metadata) or data
    if data.stat().st_size == 0:
        raise CommandError(f"{data} is empty")
    return sigmf.SigMFFile(metadata, data, skip_checksum=True), [meta, data]


def _open_sigmf(name: str) -> Capture:
    try:
        with warnings.catch_warnings(record=True) as complaints:
            recording, files = _load_sigmf(Path(name))
        sample_rate = float(recording.get_global_field("core:sample_rate", 0))
    except (OSError, CommandError):
        raise
    except Exception as error:  # Bad metadata surfaces as errors of many kinds.
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise CommandError(f"{name} is not a readable SigMF recording: {cause}") from error
    for complaint in complaints:
        warn(f"{name}: {complaint.message}")
    if recording.num_channels != 1:
        raise CommandError(f"{name} has {recording.num_channels} channels: give one")

    length = recording.sample_count
    chunks = (
        recording.read_samples(start, min(CHUNK_SAMPLES, length - start))
        for start in range(0, length, CHUNK_SAMPLES)
    )
    statuses = [file.stat() for file in files]
    return Capture(name, chunks, recording.is_complex_data, length, sample_rate or None, statuses)
