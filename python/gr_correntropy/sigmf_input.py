"""Reads the samples of a SigMF recording."""

from __future__ import annotations

import hashlib
import itertools
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from .capture import CHUNK_BYTES, MOST_ANTENNAS, ByteReader, Capture, decoded, stored_raw
from .errors import CommandError, warn
from .formats import RawFormat, sigmf_library
from .sigmf_files import Recording, open_recording

_START = "core:sample_start"


def open_sigmf(name: str, stack: ExitStack) -> Capture:
    """Open a recording; `stack` closes it."""
    sigmf = sigmf_library()
    with _explained(name), warnings.catch_warnings(record=True) as complaints:
        recording = open_recording(Path(name), stack)
        described = sigmf.SigMFFile(recording.metadata)
        channels = _count({"core:num_channels": described.num_channels}, "core:num_channels")
        if not 1 <= channels <= MOST_ANTENNAS:
            raise CommandError(f"{name} has {channels} channels: give 1 to {MOST_ANTENNAS}")
        fields = described.get_global_info()
        raw = _raw_format(fields["core:datatype"])
        captures = _from_first_sample(described.get_captures(), described.offset)
        spans = _sample_spans(name, captures, fields, raw.sample_bytes * channels, recording.size)
        annotations = _from_first_sample(described.get_annotations(), described.offset)
        annotated = max(
            (each[_START] + _count(each, "core:sample_count") for each in annotations), default=0
        )
    for complaint in complaints:
        warn(f"{name}: {complaint.message}")
    length = sum(map(len, spans)) // (raw.sample_bytes * channels)
    if annotated > length:
        warn(f"{name} may be cut short: it has {length} samples, and annotations to {annotated}")

    whole, stored = range(spans[0].start, spans[-1].stop), None
    if len(whole) == sum(map(len, spans)) and not name.lower().endswith((".gz", ".xz", ".zip")):
        stored = stored_raw(name, recording.dataset, whole, raw, channels)
    pieces = _checked_bytes(name, recording, spans, fields.get("core:sha512"))
    return Capture(
        name,
        decoded(name, pieces, raw, CHUNK_BYTES // 4, channels),
        raw.is_complex,
        length,
        _sample_rate(name, fields.get("core:sample_rate")),
        [file.stat() for file in recording.files],
        {"global": fields, "captures": captures, "annotations": annotations},
        channels,
        stored,
    )


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Bad metadata and damaged archives surface as errors of many kinds."""
    try:
        yield
    except Exception as error:
        if isinstance(error, CommandError) or getattr(error, "filename", None):
            raise
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise CommandError(f"{name} is not a readable SigMF recording: {cause}") from error


def _raw_format(datatype: str) -> RawFormat:
    # The library makes something of nearly any word.
    if not re.fullmatch(r"[cr]?[fiu](8|16|32|64)(_[lb]e)?", datatype.lower()):
        raise ValueError(f"core:datatype is {datatype}, not a type such as cf32_le or ri16_le")
    info = sigmf_library().sigmffile.dtype_info(datatype.lower())
    full_scale = 2 ** (8 * info["component_size"] - 1) if info["is_fixedpoint"] else 1
    zero = full_scale if info["is_unsigned"] else 0
    return RawFormat(info["component_dtype"].str, info["is_complex"], full_scale, zero)


def _count(fields: dict[str, Any], key: str) -> int:
    value = fields.get(key, 0)
    if not isinstance(value, int | float) or not 0 <= value < 2**64 or value % 1 != 0:
        raise ValueError(f"{key} is {value!r}, not a whole number from 0 up")
    return int(value)


def _from_first_sample(segments: list[dict[str, Any]], offset: int) -> list[dict[str, Any]]:
    """Indices should start at core:offset, but some programs start them at 0 all the same."""
    starts = [_count(segment, _START) for segment in segments]
    origin = offset if min(starts, default=0) >= offset else 0
    moved = (each | {_START: start - origin} for each, start in zip(segments, starts, strict=True))
    return sorted(moved, key=lambda segment: segment[_START])


def _sample_spans(
    name: str, captures: list[dict[str, Any]], fields: dict[str, Any], sample_bytes: int, size: int
) -> list[range]:
    """Return which bytes of the dataset are samples.

    The library's get_capture_byte_boundaries() takes time that grows as the square of the number
    of captures, and knows neither core:offset nor samples before the first capture.
    """
    if size == 0:
        raise CommandError(f"the dataset of {name} is empty")
    end = size - _count(fields, "core:trailing_bytes")
    headers = [_count(capture, "core:header_bytes") for capture in captures] or [0]
    starts = [0, *(capture[_START] * sample_bytes for capture in captures[1:])]
    skipped = list(itertools.accumulate(headers))
    if starts[-1] + skipped[-1] > end:
        warn(f"{name} is cut short: its dataset ends before its last capture starts")
    return [
        range(start + shift, min(stop + shift, end))
        for start, stop, shift in zip(starts, [*starts[1:], end], skipped, strict=True)
    ]


def _checked_bytes(
    name: str, recording: Recording, spans: list[range], sha512: object
) -> Iterator[bytes]:
    """Yield the bytes in `spans`, and then fail if the whole dataset has another checksum."""
    reader, digest = ByteReader(recording.dataset), hashlib.sha512()

    def up_to(position: int) -> Iterator[bytes]:
        for piece in reader.pieces(max(0, position - reader.position)):
            if sha512:
                digest.update(piece)
            yield piece

    with _explained(name):
        for span in [*filter(None, spans), range(recording.size, recording.size)]:
            for _ in up_to(span.start):
                pass
            yield from up_to(span.stop)
    if sha512 and digest.hexdigest() != str(sha512).lower():
        raise CommandError(
            f"the dataset of {name} does not match its core:sha512: it is damaged or was changed. "
            "To use it as it is, take that field out of the metadata"
        )


def _sample_rate(name: str, stated: Any) -> float | None:
    if stated is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if 0 < float(stated) < math.inf:
            return float(stated)
    warn(f"{name} has {stated!r} for core:sample_rate, which is ignored")
    return None
