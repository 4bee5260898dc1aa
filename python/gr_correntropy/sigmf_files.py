"""Finds a SigMF recording's metadata and dataset, in a folder or an archive.

The library's archive reader holds a compressed dataset in memory, and pairs the files of several
recordings wrongly, so archives are opened here.
"""

from __future__ import annotations

import json
import os
import tarfile
import zipfile
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from .errors import CommandError
from .formats import is_sigmf_archive, sigmf_library

_META, _DATA = ".sigmf-meta", ".sigmf-data"


@dataclass(frozen=True)
class Recording:
    """Parsed metadata, and the dataset open at its first byte."""

    metadata: dict[str, Any]
    dataset: IO[bytes]
    size: int
    files: list[Path]


def open_recording(path: Path, stack: ExitStack) -> Recording:
    """Open a recording by the name of any of its files, or by the name that they share."""
    if not is_sigmf_archive(path.name) and path.suffix.lower() not in (_META, _DATA):
        path = _file_meant_by(path)
    if path.suffix.lower() == ".zip":
        return _open_zip(path, stack)
    return _open_tar(path, stack) if is_sigmf_archive(path.name) else _open_pair(path, stack)


def _file_meant_by(path: Path) -> Path:
    candidates = [Path(f"{path}{extension}") for extension in (_META, ".sigmf")]
    if path.is_file():  # It may be the dataset, under an extension of its own.
        candidates.append(path.with_suffix(_META))
    return next(filter(Path.exists, candidates), candidates[0])


def _open_pair(path: Path, stack: ExitStack) -> Recording:
    case = str.upper if path.suffix.isupper() else str.lower
    meta, data = (path.with_suffix(case(suffix)) for suffix in (_META, _DATA))
    metadata = json.loads(meta.read_bytes())
    data = sigmf_library().sigmffile.get_dataset_filename_from_metadata(meta, metadata) or data
    return Recording(
        metadata, stack.enter_context(data.open("rb")), data.stat().st_size, [meta, data]
    )


def _open_tar(path: Path, stack: ExitStack) -> Recording:
    archive: Any = stack.enter_context(tarfile.open(path))  # noqa: SIM115
    members, text = {}, b""
    for member in filter(tarfile.TarInfo.isfile, archive):
        members[member.name] = member
        if _is_metadata(member.name):  # Read now, since going back means decompressing again.
            text = archive.extractfile(member).read()
    archive.fileobj.seek(0, os.SEEK_END)  # A compressed file's checksum is at its end.
    meta = _only_metadata(path, members)
    metadata = json.loads(text)
    data = members[_dataset_of(path, meta, metadata, members)]
    return Recording(metadata, archive.extractfile(data), data.size, [path])


def _open_zip(path: Path, stack: ExitStack) -> Recording:
    archive = stack.enter_context(zipfile.ZipFile(path))
    meta = _only_metadata(path, archive.namelist())
    metadata = json.loads(archive.read(meta))
    data = archive.getinfo(_dataset_of(path, meta, metadata, archive.namelist()))
    return Recording(metadata, stack.enter_context(archive.open(data)), data.file_size, [path])


def _is_metadata(member: str) -> bool:
    # macOS adds a ._ twin of each file that it archives.
    return member.endswith(_META) and not PurePosixPath(member).name.startswith("._")


def _only_metadata(archive: Path, members: Collection[str]) -> str:
    found = list(filter(_is_metadata, members))
    if not found:
        raise CommandError(f"{archive} holds no {_META} file")
    if len(found) > 1:
        raise CommandError(
            f"{archive} holds {len(found)} recordings: unpack it, and give one of them, "
            f"such as {found[0]} or {found[1]}"
        )
    return found[0]


def _dataset_of(
    archive: Path, meta: str, metadata: dict[str, Any], members: Collection[str]
) -> str:
    conforming = meta.removesuffix(_META) + _DATA
    named = metadata["global"].get("core:dataset")
    beside = meta.removesuffix(PurePosixPath(meta).name) + named if named else conforming
    for member in (beside, conforming):
        if member in members:
            return member
    raise CommandError(f"{archive} lacks its dataset, {beside}")
