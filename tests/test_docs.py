"""The manual's snippets run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import COMMAND
from gnuradio.correntropy.simulation import simulate_link
from gnuradio.filter import firdes
from scipy.signal import upfirdn

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(snippets(page, "sh")).replace("\\\n", "").splitlines()
    # The experiments take minutes at their default length, and have a test of their own.
    return [line for line in lines if re.match(r"(.*\| )?gr_correntropy (?!experiments)", line)]


def each_page(having):
    return pytest.mark.parametrize("page", filter(having, PAGES), ids=lambda page: page.name)


@pytest.fixture
def captures(tmp_path):
    """A folder with the files that the manual speaks of."""
    symbols = simulate_link("16qam", 10_000, impulse_rate=0.01, channel="multipath")
    symbols.impaired(0.1).tofile(tmp_path / "capture.cf32")
    levels = simulate_link("4pam", 6000, channel=[1, 0.2]).received
    audio = upfirdn(firdes.root_raised_cosine(20, 20, 1, 0.2, 321), levels, 20)
    np.rint(2000 * audio).astype("<i2").tofile(tmp_path / "audio.s16")
    return tmp_path


@each_page(lambda page: snippets(page, "python"))
def test_python_snippets_run(page, captures):
    program = "\n".join(snippets(page, "python"))
    subprocess.run([sys.executable, "-c", program], cwd=captures, check=True, timeout=120)


@each_page(commands)
def test_commands_run(page, captures):
    script = "\n".join([f'gr_correntropy() {{ {shlex.join(COMMAND)} "$@"; }}', *commands(page)])
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=captures, check=True, timeout=120)


@each_page(None)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
