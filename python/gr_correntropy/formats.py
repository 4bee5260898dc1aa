"""File formats: their extensions, and how raw ones store a sample."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
from gnuradio.correntropy.scoring import Array

from .choices import FORMATS
from .errors import CommandError

STANDARD_STREAM = "-"


@dataclass(frozen=True)
class RawFormat:
    """Samples one after another, complex ones as I then Q."""

    part: str
    """NumPy type of one real number."""
    is_complex: bool
    full_scale: float = 1
    zero: float = 0

    @property
    def sample_bytes(self) -> int:
        """Size of one whole sample."""
        return np.dtype(self.part).itemsize * (1 + self.is_complex)

    def decode(self, data: Array) -> Array:
        """Return bytes as float32 or complex64 samples, integers scaled to +-1."""
        with np.errstate(over="ignore"):
            parts = data.view(self.part).astype(np.float32, copy=False)
        if self.zero:
            parts -= self.zero
        if self.full_scale != 1:
            parts *= 1 / self.full_scale
        return parts.view(np.complex64) if self.is_complex else parts

    def encode(self, samples: Array, peak: float) -> Array:
        """Return samples as stored. Integers put `peak` at half of full scale, and clip."""
        parts = samples.astype(np.complex64 if self.is_complex else np.float32, copy=False)
        parts = parts.view(np.float32)
        if self.full_scale != 1:
            limits = np.iinfo(self.part)
            parts = np.rint(parts * (self.full_scale / 2 / peak) + self.zero)
            parts = parts.clip(limits.min, limits.max)
        return parts.astype(self.part, copy=False)


RAW_FORMATS = {
    "cf32": RawFormat("<f4", is_complex=True),
    "f32": RawFormat("<f4", is_complex=False),
    "cs16": RawFormat("<i2", is_complex=True, full_scale=32768),
    "s16": RawFormat("<i2", is_complex=False, full_scale=32768),
    "cs8": RawFormat("i1", is_complex=True, full_scale=128),
    "cu8": RawFormat("u1", is_complex=True, full_scale=128, zero=127.5),
}

_EXTENSIONS = {name: name for name in FORMATS} | {
    "cfile": "cf32",
    "fc32": "cf32",
    "sc16": "cs16",
    "ci16": "cs16",
    "sc8": "cs8",
    "ci8": "cs8",
    "sigmf-meta": "sigmf",
    "sigmf-data": "sigmf",
}


def format_of(name: str) -> str | None:
    """Return the format that a file's extension stands for, in any case."""
    return _EXTENSIONS.get(Path(name).suffix[1:].lower())


def sigmf_library() -> ModuleType:
    """Import the SigMF library, which Debian does not package."""
    try:
        import sigmf
    except ModuleNotFoundError as error:
        from .doctor import pip_command

        raise CommandError(
            f"SigMF files need the Python package {error.name}: {pip_command('sigmf')}"
        ) from error
    library: ModuleType = sigmf
    return library
