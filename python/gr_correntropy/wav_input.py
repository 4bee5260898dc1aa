"""Reads WAV files, whose stated sizes are often wrong.

libsndfile stops where the first data chunk says that it ends. So the chunks are walked here, to
the end of the file, and the library only decodes what they hold.
"""

from __future__ import annotations

import io
import os
import re
import struct
from collections.abc import Iterator

import numpy as np
import soundfile
from gnuradio.correntropy.scoring import Array

from .capture import (
    CHUNK_BYTES,
    CHUNK_SAMPLES,
    ByteReader,
    Capture,
    StoredSamples,
    stored_in,
    whole_samples,
)
from .errors import CommandError, warn

_BYTE_ORDERS = {b"RIFF": "<", b"RF64": "<", b"BW64": "<", b"RIFX": ">"}
_CHUNK_HEADER_BYTES = 8
_SIZE_WRAP = 1 << 32
# Programs that write to a pipe cannot know the size, and state about 2 or 4 GiB.
_SMALLEST_PLACEHOLDER = 0x7FFF0000
# These are taken for chunks wherever they stand. KiwiSDR puts `kiwi` before each of many `data`.
_FAMILIAR_CHUNKS = (b"data", b"kiwi", b"LIST", b"id3 ", b"ID3 ")
_LARGEST_OTHER_CHUNK = 1 << 24
_UNCOMPRESSED = ("PCM", "FLOAT", "DOUBLE")


def open_wav(name: str, stream: io.FileIO, size: int | None) -> Capture:
    """Open a WAV file of `size` bytes, or a pipe."""
    reader, stored = ByteReader(stream), None
    try:
        if reader.peek(4) in _BYTE_ORDERS or size is None:
            riff = _Riff(name, reader, size)
            sound = riff.as_sound(b"")
            chunks, length = riff.samples(), size and size // riff.block_bytes
            stored = riff.stored(stream) if sound.subtype.startswith(_UNCOMPRESSED) else None
        else:  # Another container that the library knows, such as Wave64.
            stream.seek(0)
            sound = soundfile.SoundFile(os.dup(stream.fileno()))
            chunks, length = _samples_of(name, sound), sound.frames
    except soundfile.LibsndfileError as error:
        raise _unreadable(name, error.error_string) from error
    except struct.error as error:
        raise _unreadable(name, "its header is cut short") from error
    if sound.channels > 2:
        raise CommandError(f"{name} has {sound.channels} channels: give mono, or stereo as I and Q")
    return Capture(name, chunks, sound.channels == 2, length, sound.samplerate, stored=stored)


def _unreadable(name: str, cause: str) -> CommandError:
    return CommandError(f"{name} is not a readable WAV file: {cause}")


def _samples_of(name: str, sound: soundfile.SoundFile) -> Iterator[Array]:
    try:
        with sound:
            while len(frames := sound.read(CHUNK_SAMPLES, "float32")):
                yield frames.view(np.complex64).ravel() if sound.channels == 2 else frames
    except soundfile.LibsndfileError as error:
        raise _unreadable(name, error.error_string) from error


class _Riff:
    """A RIFF, RIFX or RF64 file, read up to its first samples."""

    def __init__(self, name: str, reader: ByteReader, file_size: int | None) -> None:
        self._name, self._reader, self._file_size = name, reader, file_size
        start = reader.read(12)
        if start[:4] not in _BYTE_ORDERS or start[8:] != b"WAVE":
            raise _unreadable(name, "it does not start with a WAV header")
        self._order = _BYTE_ORDERS[start[:4]]
        self._stated_end = _CHUNK_HEADER_BYTES + self._header(start)[1]
        self._format, long_size = b"", 0
        while (header := self._next_header())[0] != b"data":
            kind, size = header
            if kind == b"fmt ":
                self._format = reader.read(min(size, CHUNK_BYTES))
            elif kind == b"ds64":
                long_end, long_size = struct.unpack_from("<QQ", reader.read(min(size, CHUNK_BYTES)))
                self._stated_end = _CHUNK_HEADER_BYTES + long_end
            else:
                reader.skip(size)
            self._skip_padding(size)
        self._first_size = long_size if start[:4] in (b"RF64", b"BW64") else header[1]
        if not self._format:
            raise _unreadable(name, "no fmt chunk comes before its samples")
        self.block_bytes: int = struct.unpack_from(f"{self._order}H", self._format, 12)[0]
        if not self.block_bytes:
            raise _unreadable(name, "its header gives a sample no size")

    def as_sound(self, data: bytes) -> soundfile.SoundFile:
        """Return the library's view of a well-formed file that holds just `data`."""

        def chunk(kind: bytes, content: bytes) -> bytes:
            return kind + struct.pack(f"{self._order}I", len(content)) + content

        content = b"WAVE" + chunk(b"fmt ", self._format + bytes(len(self._format) % 2))
        kind = b"RIFX" if self._order == ">" else b"RIFF"
        return soundfile.SoundFile(io.BytesIO(chunk(kind, content + chunk(b"data", data))))

    def samples(self) -> Iterator[Array]:
        """Yield every sample in the file."""
        for data in whole_samples(self._name, self._data(), self.block_bytes, CHUNK_BYTES // 4):
            yield from _samples_of(self._name, self.as_sound(data))

    def stored(self, stream: io.FileIO) -> StoredSamples | None:
        """Return the samples of a file that holds them in one run, as KiwiSDR's do not."""
        if not self._file_size or 0 < self._first_size < CHUNK_BYTES:
            return None
        span = range(self._reader.position, self._file_size)
        if self._first_size and len(span) - self._first_size < _LARGEST_OTHER_CHUNK:
            span = span[: self._first_size]  # Otherwise the stated size is stale or has wrapped.
        return stored_in(
            stream,
            span,
            self.block_bytes,
            lambda data: _samples_of(self._name, self.as_sound(data)),
        )

    def _data(self) -> Iterator[bytes]:
        reader, kind, size = self._reader, b"data", self._first_size
        while True:
            end = reader.position + size
            if kind == b"data":
                yield from reader.pieces(size)
            else:
                reader.skip(size)
            if reader.position < end:
                if self._file_size or size < _SMALLEST_PLACEHOLDER:
                    warn(f"{self._name} is cut short: it holds less than its header states")
                return
            if not self._at_boundary(size):
                if kind != b"data":
                    left = reader.skip()
                    warn(f"{self._name} ends in {left} bytes that its header does not explain")
                    return
                yield from self._unstated_data()
            self._skip_padding(size)
            if len(reader.peek(_CHUNK_HEADER_BYTES)) < _CHUNK_HEADER_BYTES:
                if reader.skip():
                    warn(f"{self._name} is cut short, within a chunk's header")
                return
            kind, size = self._next_header()

    def _unstated_data(self) -> Iterator[bytes]:
        """Yield the samples that follow a data chunk's stated end."""
        warn(f"{self._name} holds more than its header states: all of it is read as samples")
        # A size that has wrapped is short by a multiple of 4 GiB, and other chunks may follow.
        while self._reader.peek(1):
            yield from self._reader.pieces(_SIZE_WRAP)
            if self._at_boundary(self._reader.position):
                return

    def _at_boundary(self, size: int) -> bool:
        """Whether a chunk or the file's end comes next, after a chunk of this size."""
        ahead = self._reader.peek(_CHUNK_HEADER_BYTES + 1)
        return self._starts_chunk(ahead) or (size % 2 == 1 and self._starts_chunk(ahead[1:]))

    def _starts_chunk(self, ahead: bytes) -> bool:
        if any(kind.startswith(ahead[:4]) for kind in _FAMILIAR_CHUNKS):
            return True
        if len(ahead) < _CHUNK_HEADER_BYTES:
            return False
        kind, size = self._header(ahead)
        fits = size < _LARGEST_OTHER_CHUNK and self._reader.position + size < self._stated_end
        return fits and bool(re.fullmatch(rb"\w[\w ]{3}", kind))

    def _skip_padding(self, size: int) -> None:
        """A chunk of odd size should be followed by one more byte, which some programs omit."""
        if size % 2 and not self._starts_chunk(self._reader.peek(_CHUNK_HEADER_BYTES)):
            self._reader.skip(1)

    def _next_header(self) -> tuple[bytes, int]:
        return self._header(self._reader.read(_CHUNK_HEADER_BYTES))

    def _header(self, data: bytes) -> tuple[bytes, int]:
        kind, size = struct.unpack_from(f"{self._order}4sI", data)
        return kind, size
