"""Writes symbols in any format, or their bits."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gnuradio.correntropy.scoring import Array
from numpy.typing import DTypeLike

from .capture import Capture
from .choices import FORMATS
from .destinations import binary_file, descriptor_named, replacing
from .errors import CommandError, warn
from .formats import RAW_FORMATS, format_of, is_sigmf_archive, names_foreign_format
from .sigmf_output import metadata_text

Write = Callable[[Array], object]

_MAX_WAV_BYTES = 2**32 - 1024


@dataclass(frozen=True)
class Output:
    """Where symbols go, and what a file format needs to know about them."""

    name: str
    source: Capture
    is_complex: bool
    sps: float
    """The source's samples for each symbol."""
    peak: float
    """The constellation's largest magnitude."""
    symbol_rate: float | None

    def open(self, file_format: str | None) -> AbstractContextManager[Write]:
        """Return a context that gives a function to write symbols with."""
        if not file_format and names_foreign_format(self.name):
            raise CommandError(
                f"cannot write {Path(self.name).suffix} files: end the name {self.name} in one of "
                f"{', '.join(FORMATS).replace('sigmf', 'sigmf-meta')}, or give --output-format"
            )
        file_format = file_format or format_of(self.name) or self._float_format
        containers = {"npy": self._npy, "wav": self._wav, "sigmf": self._sigmf}
        if file_format not in containers:
            return self._raw(file_format)
        return containers[file_format](self._path(file_format))

    @property
    def _float_format(self) -> str:
        return "cf32" if self.is_complex else "f32"

    @contextmanager
    def _raw(self, file_format: str) -> Iterator[Write]:
        raw = RAW_FORMATS[file_format]
        if self.is_complex and not raw.is_complex:
            raise CommandError(
                f"the symbols are complex, which {file_format} cannot hold: use cf32"
            )
        with binary_file(self.name, self.source.files) as file:
            yield lambda symbols: file.write(raw.encode(symbols, self.peak).data)

    @contextmanager
    def open_bits(self, file_format: str | None, is_hard: bool, width: int) -> Iterator[Write]:
        """Give a function that writes rows of `width` soft bits, or their signs as bytes."""
        plain, dtype = ("u8", np.uint8) if is_hard else ("f32", np.float32)
        extension = Path(self.name).suffix[1:].lower() if names_foreign_format(self.name) else None
        file_format = file_format or format_of(self.name) or extension or plain
        if file_format not in (plain, "npy"):
            raise CommandError(f"these bits are written as {plain} or npy, not as {file_format}")
        opened = (
            self._npy(self._path("npy"), dtype, (width,)) if file_format == "npy" else self._bytes()
        )
        with opened as write:
            yield lambda bits: write((bits > 0).astype(dtype) if is_hard else bits)

    @contextmanager
    def _bytes(self) -> Iterator[Write]:
        with binary_file(self.name, self.source.files) as file:
            yield lambda values: file.write(values.ravel().data)

    def _path(self, file_format: str) -> Path:
        path = Path(self.name)
        if descriptor_named(self.name) is not None or path.is_fifo():
            raise CommandError(
                f"{file_format} cannot go to a pipe or an open stream: use {self._float_format}"
            )
        return path

    @contextmanager
    def _npy(
        self, path: Path, dtype: DTypeLike = None, row: tuple[int, ...] = ()
    ) -> Iterator[Write]:
        kind = np.dtype(
            (np.complex64 if self.is_complex else np.float32) if dtype is None else dtype
        )

        def write_header(length: int) -> None:
            # NumPy pads the header so that the length can grow in place.
            header = {"descr": kind.str, "fortran_order": False, "shape": (length, *row)}
            np.lib.format.write_array_header_1_0(file, header)

        with binary_file(str(path), self.source.files) as file:
            write_header(0)
            start = file.tell()
            yield lambda values: file.write(values.ravel().data)
            length = (file.tell() - start) // (kind.itemsize * math.prod(row))
            file.seek(0)
            write_header(length)

    @contextmanager
    def _wav(self, path: Path) -> Iterator[Write]:
        import soundfile

        if not self.symbol_rate or not 1 <= self.symbol_rate < 2**31:
            raise CommandError("a WAV file needs a rate from 1 to 2e9: give --sample-rate")
        rate, channels = round(self.symbol_rate), 1 + self.is_complex
        if abs(rate - self.symbol_rate) > 1e-6 * rate:
            warn(f"a WAV file's rate is whole, so {path} states {rate} for {self.symbol_rate:g}")

        def write(symbols: Array) -> None:
            if (sound.frames + len(symbols)) * symbols.itemsize > _MAX_WAV_BYTES:
                raise CommandError("a WAV file cannot hold more than 4 GB: use another format")
            sound.write(symbols.view(np.float32).reshape(-1, channels))

        try:
            with (
                replacing(path, self.source.files) as draft,
                soundfile.SoundFile(
                    os.fsencode(draft), "w", rate, channels, "FLOAT", format="WAV"
                ) as sound,
            ):
                yield write
        except soundfile.LibsndfileError as error:
            raise CommandError(f"cannot write {path}: {error.error_string}") from error

    @contextmanager
    def _sigmf(self, path: Path) -> Iterator[Write]:
        if is_sigmf_archive(path.name):
            raise CommandError(f"SigMF archives are only read: end the name {path} in .sigmf-meta")
        if format_of(path.name) != "sigmf":
            path = path.with_name(f"{path.name}.sigmf-meta")
        text = metadata_text(self.source.metadata, self.sps, self.is_complex, self.symbol_rate)
        with (
            replacing(path.with_suffix(".sigmf-meta"), self.source.files) as metadata,
            binary_file(str(path.with_suffix(".sigmf-data")), self.source.files) as file,
        ):
            metadata.write_text(text, encoding="utf-8")
            yield lambda symbols: file.write(symbols.data)
