"""Points the tests, and the programs that they start, at the build folder."""

import os
import sys
from pathlib import Path

import gnuradio
import pytest

ROOT = Path(__file__).parents[1]


def add_to_search_path(variable, folder):
    """Put a folder after those that the caller chose, such as another build's."""
    folders = [*filter(None, os.environ.get(variable, "").split(os.pathsep)), str(folder)]
    os.environ[variable] = os.pathsep.join(folders)
    return folders


add_to_search_path("GRC_BLOCKS_PATH", ROOT / "grc")
builds = add_to_search_path("PYTHONPATH", ROOT / "build/python")
sys.path[:0] = builds
# GNU Radio searches its own folder first, where an installed copy would hide the build.
gnuradio.__path__[:0] = [os.path.join(folder, "gnuradio") for folder in builds]


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
