# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmark runs and reports every rule. Its figures are not checked: they are timings."""

import subprocess
import sys
from pathlib import Path

import pytest
from gnuradio import correntropy

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_quick_benchmark_writes_its_tables_and_plot(tmp_path):
    build = ROOT / "build"
    subprocess.run(["cmake", "--build", build, "--target", "native_peers"], check=True)
    options = ["--quick", "--peers", build / "benchmarks/native_peers.so", "--output", tmp_path]
    subprocess.run([sys.executable, ROOT / "benchmarks/run.py", *options], check=True, timeout=300)
    report = (tmp_path / "speed.md").read_text()
    for name in [*correntropy.rule_names(), "linear_equalizer", "eqlms", "searching in noise"]:
        assert f" {name} |" in report
    for words in "SpeexDSP, frames of", "symtrack", "2% sparks", "HF fading":
        assert words in report
    assert (tmp_path / "speed.png").stat().st_size > 10_000
