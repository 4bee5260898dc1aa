"""Where output goes: files that are replaced only on success, and descriptors already open."""

from __future__ import annotations

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import CommandError
from .formats import STANDARD_STREAM

_STANDARD_OUTPUT = 1
_MAX_LINKS = 40  # As Linux follows.


def descriptor_named(name: str) -> int | None:
    """Return the open descriptor that a name such as -, /dev/stdout or /dev/fd/3 stands for."""
    if name == STANDARD_STREAM:
        return _STANDARD_OUTPUT
    path, descriptors = Path(name), os.path.realpath("/proc/self/fd")
    for _ in range(_MAX_LINKS):
        if not path.is_symlink():
            break
        if os.path.realpath(path.parent) == descriptors:
            return int(path.name)
        path = path.parent / path.readlink()
    return None


def is_standard_output(name: str) -> bool:
    """Whether a name stands for standard output."""
    return descriptor_named(name) == _STANDARD_OUTPUT


@contextmanager
def binary_file(name: str, inputs: list[os.stat_result]) -> Iterator[BinaryIO]:
    """Open a name for writing. A descriptor is written as the shell opened it, so >> appends."""
    descriptor = descriptor_named(name)
    if descriptor is None:
        with replacing(Path(name), inputs) as draft, draft.open("wb") as file:
            yield file
        return
    if descriptor == _STANDARD_OUTPUT:  # main() has moved it, and put the log in its place.
        name, descriptor = "standard output", sys.stdout.fileno()
    if os.isatty(descriptor):
        raise CommandError(f"{name} is a terminal: redirect it, or name a file")
    if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
        _refuse_input(name, status, inputs)
    with open(descriptor, "wb", closefd=False) as file:
        yield file


@contextmanager
def replacing(path: Path, inputs: list[os.stat_result]) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block ends without an exception."""
    if descriptor_named(str(path)) is not None:
        raise CommandError(f"{path} stands for an open stream: give the name of a file")
    if path.exists():
        _refuse_input(str(path), path.stat(), inputs)
        if path.is_dir():
            raise CommandError(f"{path} is a folder: give the name of a file")
        if not os.access(path, os.W_OK):
            raise CommandError(f"{path} is read-only")
        if not path.is_file():  # A device or a named pipe cannot be replaced.
            yield path
            return
    target = Path(os.path.realpath(path))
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
