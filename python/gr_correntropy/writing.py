"""Writes symbols in any format, replacing files only once a run has succeeded."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from gnuradio.correntropy.scoring import Array

from .errors import CommandError
from .formats import RAW_FORMATS, STANDARD_STREAM, format_of, sigmf_library

Write = Callable[[Array], object]

_MAX_WAV_BYTES = 2**32 - 1024


@contextmanager
def replacing(path: Path, inputs: list[os.stat_result]) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block ends without an exception."""
    if path.exists():
        _refuse_input(str(path), path.stat(), inputs)
        if path.is_dir():
            raise CommandError(f"{path} is a folder: give the name of a file")
        if not os.access(path, os.W_OK):
            raise CommandError(f"{path} is read-only")
        if not path.is_file():  # A device or a named pipe cannot be replaced.
            yield path
            return
    target = path.resolve()
    try:
        folder = tempfile.TemporaryDirectory(prefix=".gr_correntropy-", dir=target.parent)
    except OSError as error:
        raise CommandError(f"cannot write {path}: {target.parent}: {error.strerror}") from error
    with folder:
        draft = Path(folder.name, path.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _refuse_input(name: str, status: os.stat_result, inputs: list[os.stat_result]) -> None:
    if any(os.path.samestat(status, other) for other in inputs):
        raise CommandError(f"{name} is the input, which is never overwritten: give another name")


@dataclass(frozen=True)
class Output:
    """Where symbols go, and what a file format needs to know about them."""

    name: str
    is_complex: bool
    peak: float
    """The constellation's largest magnitude."""
    symbol_rate: float | None
    inputs: list[os.stat_result]

    def open(self, file_format: str | None) -> AbstractContextManager[Write]:
        """Return a context that gives a function to write symbols with."""
        file_format = file_format or format_of(self.name) or self._float_format
        containers = {"npy": self._npy, "wav": self._wav, "sigmf": self._sigmf}
        if file_format not in containers:
            return self._raw(file_format)
        path = Path(self.name)
        if self.name == STANDARD_STREAM or path.is_fifo():
            raise CommandError(f"{file_format} cannot go to a pipe: use {self._float_format}")
        return containers[file_format](path)

    @property
    def _float_format(self) -> str:
        return "cf32" if self.is_complex else "f32"

    @contextmanager
    def _binary_file(self, path: Path) -> Iterator[BinaryIO]:
        if self.name != STANDARD_STREAM:
            with replacing(path, self.inputs) as draft, draft.open("wb") as file:
                yield file
            return
        if sys.stdout.isatty():
            raise CommandError("standard output is a terminal: redirect it, or name a file")
        if sys.stdout.seekable():
            _refuse_input("standard output", os.fstat(sys.stdout.fileno()), self.inputs)
        with open(sys.stdout.fileno(), "wb", closefd=False) as file:
            yield file

    @contextmanager
    def _raw(self, file_format: str) -> Iterator[Write]:
        raw = RAW_FORMATS[file_format]
        if self.is_complex and not raw.is_complex:
            raise CommandError(
                f"the symbols are complex, which {file_format} cannot hold: use cf32"
            )
        with self._binary_file(Path(self.name)) as file:
            yield lambda symbols: file.write(raw.encode(symbols, self.peak).data)

    @contextmanager
    def _npy(self, path: Path) -> Iterator[Write]:
        dtype = np.dtype(np.complex64 if self.is_complex else np.float32)

        def write_header(length: int) -> None:
            # NumPy pads the header so that the length can grow in place.
            header = {"descr": dtype.str, "fortran_order": False, "shape": (length,)}
            np.lib.format.write_array_header_1_0(file, header)

        with self._binary_file(path) as file:
            write_header(0)
            start = file.tell()
            yield lambda symbols: file.write(symbols.data)
            length = (file.tell() - start) // dtype.itemsize
            file.seek(0)
            write_header(length)

    @contextmanager
    def _wav(self, path: Path) -> Iterator[Write]:
        import soundfile

        if not self.symbol_rate or not 1 <= self.symbol_rate < 2**31:
            raise CommandError("a WAV file needs a rate from 1 to 2e9: give --sample-rate")
        rate, channels = round(self.symbol_rate), 1 + self.is_complex

        def write(symbols: Array) -> None:
            if (sound.frames + len(symbols)) * symbols.itemsize > _MAX_WAV_BYTES:
                raise CommandError("a WAV file cannot hold more than 4 GB: use another format")
            sound.write(symbols.view(np.float32).reshape(-1, channels))

        try:
            with (
                replacing(path, self.inputs) as draft,
                soundfile.SoundFile(draft, "w", rate, channels, "FLOAT", format="WAV") as sound,
            ):
                yield write
        except soundfile.LibsndfileError as error:
            raise CommandError(f"cannot write {path}: {error.error_string}") from error

    @contextmanager
    def _sigmf(self, path: Path) -> Iterator[Write]:
        if path.suffix.lower() == ".sigmf":
            raise CommandError(f"SigMF archives are only read: write {path.stem}.sigmf-meta")
        if format_of(path.name) != "sigmf":
            path = path.with_name(f"{path.name}.sigmf-meta")
        fields: dict[str, object] = {
            "core:datatype": "cf32_le" if self.is_complex else "rf32_le",
            "core:description": "Equalized soft symbols",
            "core:recorder": "gr_correntropy",
        }
        if self.symbol_rate:
            fields["core:sample_rate"] = self.symbol_rate
        recording = sigmf_library().SigMFFile(global_info=fields)
        recording.add_capture(0)
        with (
            replacing(path.with_suffix(".sigmf-meta"), self.inputs) as metadata,
            self._binary_file(path.with_suffix(".sigmf-data")) as file,
        ):
            metadata.write_text(recording.dumps(), encoding="utf-8")
            yield lambda symbols: file.write(symbols.data)
