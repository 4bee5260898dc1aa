"""An open capture, and the turning of its bytes into samples."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gnuradio.correntropy.scoring import Array

from .errors import warn
from .formats import RawFormat

CHUNK_SAMPLES = 1 << 17
CHUNK_BYTES = 1 << 20
MOST_ANTENNAS = 8


def first_antenna(samples: Array) -> Array:
    """Return one channel of samples that may have a column for each antenna."""
    return samples if samples.ndim == 1 else samples[:, 0]


@dataclass(frozen=True)
class StoredSamples:
    """The first antenna's samples in a file that can seek. A slice reads them."""

    length: int
    read: Callable[[int, int], Array]
    """Takes the first sample and the one after the last."""

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> Array:
        return first_antenna(self.read(*span.indices(self.length)[:2]))


def stored_in(
    stream: Any, span: range, sample_bytes: int, decode: Callable[[bytes], Iterable[Array]]
) -> StoredSamples:
    """Return the samples in a span of a file's bytes. Reading them leaves its position alone."""

    def read(start: int, stop: int) -> Array:
        position = stream.tell()
        stream.seek(span.start + start * sample_bytes)
        data = ByteReader(stream).read((stop - start) * sample_bytes)
        stream.seek(position)
        return np.concatenate(list(decode(data)))

    return StoredSamples(len(span) // sample_bytes, read)


def stored_raw(
    name: str, stream: Any, span: range, raw: RawFormat, channels: int = 1
) -> StoredSamples:
    """The same for a raw format."""
    size = raw.sample_bytes * channels
    return stored_in(stream, span, size, lambda data: decoded(name, [data], raw, 0, channels))


@dataclass(frozen=True)
class Capture:
    """An open capture. `chunks` yields float32 or complex64 arrays, none of them empty."""

    name: str
    chunks: Iterator[Array]
    is_complex: bool
    length: int | None = None
    """About how many samples it holds."""
    sample_rate: float | None = None
    files: list[os.stat_result] = field(default_factory=list)
    """Every file that it is read from."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """What SigMF says about it, with indices counted from its first sample."""
    channels: int = 1
    """With several antennas, chunks are [sample, antenna]."""
    stored: StoredSamples | None = None
    """The same samples in any order, where the format allows it."""


class ByteReader:
    """Reads a file or a pipe from front to back, in pieces of bounded size."""

    def __init__(self, stream: Any) -> None:
        self.position = 0
        self._stream, self._ahead = stream, b""

    def peek(self, count: int) -> bytes:
        """Return the next bytes without passing them: fewer than `count` only at the end."""
        while len(self._ahead) < count and (more := self._stream.read(count - len(self._ahead))):
            self._ahead += more
        return self._ahead[:count]

    def pieces(self, count: int | None = None) -> Iterator[bytes]:
        """Yield the next `count` bytes, or as many as there are."""
        end = None if count is None else self.position + count
        while self.position != end:
            size = CHUNK_BYTES if end is None else min(CHUNK_BYTES, end - self.position)
            piece, self._ahead = self._ahead[:size] or self._stream.read(size), self._ahead[size:]
            if not piece:
                return
            self.position += len(piece)
            yield piece

    def read(self, count: int) -> bytes:
        """Return the next `count` bytes, or as many as there are."""
        return b"".join(self.pieces(count))

    def skip(self, count: int | None = None) -> int:
        """Pass `count` bytes, or as many as there are, and return how many that was."""
        return sum(map(len, self.pieces(count)))


def whole_samples(
    name: str, pieces: Iterable[bytes], sample_bytes: int, at_least: int = 0
) -> Iterator[bytes]:
    """Yield the same bytes cut between samples, gathered into pieces of `at_least` bytes."""
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= max(at_least, sample_bytes):
            data, whole = b"".join(held), size - size % sample_bytes
            held, size = [data[whole:]] if whole < size else [], size - whole
            yield data[:whole]
    if size >= sample_bytes:
        yield b"".join(held)[: size - size % sample_bytes]
    if size % sample_bytes:
        warn(
            f"{name} ends in a partial sample ({size % sample_bytes} of {sample_bytes} bytes), "
            "which is left out: the file is cut short, or in another format"
        )


def decoded(
    name: str, pieces: Iterable[bytes], raw: RawFormat, at_least: int = 0, channels: int = 1
) -> Iterator[Array]:
    """Yield the samples that these bytes hold."""
    for data in whole_samples(name, pieces, raw.sample_bytes * channels, at_least):
        samples = raw.decode(np.frombuffer(data, np.uint8))
        yield samples.reshape(-1, channels) if channels > 1 else samples
