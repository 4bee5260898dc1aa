"""File formats: their extensions, and how raw ones store a sample."""

from __future__ import annotations

import re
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
_SIGMF_ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
# Extensions that promise something other than the formats above or 32-bit floats.
_FOREIGN_EXTENSION = re.compile(
    r"""
    ( [cr]?[fsiu]c? | c | complex | float | u?int ) (8|12|16|24|128) [su]? (_[lb]e)?
    | ( [cr]?[siu]c? | u?int ) (32|64) (_[lb]e)? | complex32[su]
    | ( [cr]?fc? | float ) (64 (_le)? | (32|64)_be) | double
    | csv | tsv | txt | json | xml | ya?ml | xlsx? | ods | parquet
    | mat | npz | h5 | hdf5? | nc | fits | pkl | pickle | pt | tdms | blue | vrt | sdriq
    | aiff? | au | caf | flac | m4a | mp3 | ogg | opus | rf64 | w64 | wave
    | 7z | bz2 | gz | tar | tgz | xz | zip | zst | sigmf-collection
    | jpe?g | pdf | png | svg
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_sigmf_archive(name: str) -> bool:
    """Whether a name ends as a SigMF archive's does, in any case."""
    return name.lower().endswith(_SIGMF_ARCHIVES)


def format_of(name: str) -> str | None:
    """Return the format that a file's extension stands for, in any case."""
    return "sigmf" if is_sigmf_archive(name) else _EXTENSIONS.get(Path(name).suffix[1:].lower())


def names_foreign_format(name: str) -> bool:
    """Whether a file's extension stands for a format that this command does not know."""
    return not format_of(name) and bool(_FOREIGN_EXTENSION.fullmatch(Path(name).suffix[1:]))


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
