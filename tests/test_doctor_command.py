import os
import sys
from pathlib import Path

from command import run

import gr_correntropy


def test_a_working_build_passes():
    result = run("doctor")
    assert result.returncode == 0, result.stdout
    for subject in b"Interpreter", b"pybind11", b"SIMD", b"GRC blocks":
        assert b"ok    " + subject in result.stdout


def test_a_module_that_cannot_be_imported_gets_its_fix(tmp_path):
    broken = tmp_path / "gnuradio/correntropy/__init__.py"
    broken.parent.mkdir(parents=True)
    broken.write_text("raise ImportError('referenced unknown base type \"gr::sync_block\"')")
    paths = [tmp_path, Path(gr_correntropy.__file__).parents[1]]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}

    result = run("doctor", env=environment)
    assert result.returncode == 1
    assert b"install pybind11" in result.stdout
    assert "doctor" in run("equalize", "a", "b", "-c", "qpsk", env=environment).stderr


def test_an_interpreter_without_gnu_radio_is_told_which_to_use(tmp_path):
    (tmp_path / "gnuradio.py").write_text("raise ImportError('not here')")
    result = run("doctor", cwd=tmp_path)
    assert result.returncode == 1
    assert f"{sys.executable} cannot import GNU Radio".encode() in result.stdout
    assert b"--system-site-packages" in result.stdout
