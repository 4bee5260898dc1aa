"""`gr_correntropy doctor`. It imports nothing of GNU Radio until it checks it."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_BLOCK_FILE = "correntropy_auto_equalizer.block.yml"
_PROBE_FLOWGRAPH = """\
options: {parameters: {id: probe, generate_options: no_gui}, states: {}}
blocks:
- {name: source, id: blocks_null_source, parameters: {}, states: {}}
- {name: equalizer, id: correntropy_auto_equalizer, parameters: {}, states: {}}
- {name: sink, id: blocks_null_sink, parameters: {}, states: {}}
connections: [[source, '0', equalizer, '0'], [equalizer, '0', sink, '0']]
metadata: {file_format: 1}
"""
_REBUILD = "rebuild gr-correntropy in an empty build folder and install it again"
_IN_VENV = sys.prefix != sys.base_prefix
_IN_CONDA = Path(sys.prefix, "conda-meta").is_dir()


@dataclass(frozen=True)
class Finding:
    """The result of one check. It passed if there is no `fix`."""

    subject: str
    state: str
    fix: str = ""
    is_optional: bool = False


def pip_command(package: str) -> str:
    """Return the command that installs a package for this interpreter."""
    is_managed = not _IN_VENV and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    options = ["--user", "--break-system-packages"] if is_managed else []
    return shlex.join([sys.executable, "-m", "pip", "install", *options, package])


def _output_of(*command: str) -> str | None:
    """Return what a command prints, or None if it is missing or fails."""
    try:
        result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout.strip()


def _grc_interpreter() -> list[str]:
    """Return the command that GRC is run by, or nothing if GRC is missing."""
    script = shutil.which("grcc")
    if script is None:
        return []
    with open(script, encoding="utf-8", errors="replace") as file:
        return file.readline().removeprefix("#!").split()


def _cannot_import_gnuradio(error: Exception) -> Finding:
    import_error = f"{sys.executable} cannot import GNU Radio: {error}"
    if "numpy" in str(error).lower():
        return Finding("Interpreter", import_error, pip_command("numpy<2"))
    if not _grc_interpreter():
        return Finding("Interpreter", import_error, "install GNU Radio 3.10: apt install gnuradio")
    python = shlex.join(_grc_interpreter())
    fix = f"install with GNU Radio's Python: {python} -m venv --system-site-packages VENV"
    return Finding("Interpreter", import_error, fix)


def _check_numpy() -> Finding:
    # A GNU Radio that was built for NumPy 1 imports beside NumPy 2, and fails on its first array.
    version = importlib.import_module("numpy").__version__
    probe = "from gnuradio import blocks; import numpy; blocks.vector_source_f(numpy.ones(1))"
    works = _output_of(sys.executable, "-c", probe) is not None
    return Finding("NumPy", version, "" if works else pip_command("numpy<2"))


def _check_module() -> Iterator[Finding]:
    theirs = _output_of("gnuradio-config-info", "--pybind")
    pybind_fix = f"install pybind11 {theirs}, which built GNU Radio, then {_REBUILD}"
    try:
        module = importlib.import_module("gnuradio.correntropy._native")
    except ModuleNotFoundError as error:
        yield Finding("Module", str(error), f"install gr-correntropy for {sys.executable}")
        return
    except ImportError as error:
        is_mismatch = "unknown base type" in str(error)
        yield Finding("Module", str(error), pybind_fix if is_mismatch else _REBUILD)
        return
    folder = Path(str(module.__file__)).parent
    yield Finding("Module", f"{module.__version__} in {folder}")

    ours = module.pybind11_version
    # Some builds of GNU Radio do not say; the import has then shown that the two agree.
    agree = not theirs or theirs.split(".")[:2] == ours.split(".")[:2]
    state = f"{ours}; GNU Radio's is {theirs or 'not stated'}"
    yield Finding("pybind11", state, "" if agree else pybind_fix)
    yield Finding("SIMD", f"{module.simd_target()}, of {', '.join(module.simd_targets())}")
    yield from _check_grc(folder)


def _check_grc(module_folder: Path) -> Iterator[Finding]:
    python = _grc_interpreter()
    if not python:
        yield Finding("GRC", "not installed", "install GNU Radio Companion", is_optional=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "probe.grc")
        probe.write_text(_PROBE_FLOWGRAPH, encoding="utf-8")
        compiles = _output_of("grcc", "-o", folder, str(probe)) is not None
    if compiles:
        yield Finding("GRC blocks", "a flowgraph that uses them compiles")
    else:
        candidates = (prefix / "share/gnuradio/grc/blocks" for prefix in module_folder.parents)
        ours = next((folder for folder in candidates if (folder / _BLOCK_FILE).exists()), None)
        fix = _export("GRC_BLOCKS_PATH", ours) if ours else _REBUILD
        yield Finding("GRC blocks", "not in any folder that GRC searches", fix)

    if _output_of(*python, "-c", "import gnuradio.correntropy") is None:
        state = f"{shlex.join(python)}, which runs flowgraphs, cannot import the module"
        yield Finding("GRC's Python", state, _export("PYTHONPATH", module_folder.parents[1]))
    else:
        yield Finding("GRC's Python", shlex.join(python))


def _export(variable: str, folder: Path) -> str:
    return f"export {variable}={shlex.quote(str(folder))}${{{variable}:+:${variable}}}"


def _check_package(name: str, purpose: str) -> Finding:
    if importlib.util.find_spec(name):
        return Finding(name, "installed")
    if _IN_VENV or name == "sigmf":
        fix = pip_command(name)
    elif _IN_CONDA:
        fix = f"conda install -c conda-forge {'pysoundfile' if name == 'soundfile' else name}"
    else:
        fix = f"apt install python3-{name}"
    return Finding(name, f"missing; needed for {purpose}", fix, is_optional=name != "tqdm")


def _findings() -> Iterator[Finding]:
    try:
        runtime: Any = importlib.import_module("gnuradio.gr")
    except ImportError as error:
        yield _cannot_import_gnuradio(error)
        return
    yield Finding("Interpreter", f"{sys.executable}, with GNU Radio {runtime.version()}")
    yield _check_numpy()
    yield from _check_module()
    yield _check_package("tqdm", "this command")
    yield _check_package("matplotlib", "plots")
    yield _check_package("scipy", "identify, theory and experiments")
    yield _check_package("soundfile", "WAV files")
    yield _check_package("sigmf", "SigMF files")


def run(_: argparse.Namespace) -> int:
    """Print each check, and return 1 if a required one failed."""
    failed = False
    for finding in _findings():
        verdict = "ok" if not finding.fix else "note" if finding.is_optional else "FAIL"
        print(f"{verdict:<6}{finding.subject:<14}{finding.state}")
        if finding.fix:
            print(f"{'':<6}{'Fix:':<14}{finding.fix}")
        failed |= verdict == "FAIL"
    return int(failed)
