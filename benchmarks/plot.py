# SPDX-License-Identifier: GPL-3.0-or-later
"""Rate against tap count, beside the peers."""

from __future__ import annotations

from pathlib import Path

from cases import AUTO, DEFAULT_FILTER, KINDS
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter
from tables import TARGETS, Benchmark


def draw(benchmark: Benchmark, path: Path) -> None:
    taps, peers = benchmark.tap_counts, benchmark.peers
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    real, complex_ = figure.subplots(1, 2, sharey=True)
    for axes, (kind, word) in zip((real, complex_), KINDS.items(), strict=True):
        for case in [*TARGETS, DEFAULT_FILTER, AUTO]:
            axes.plot(
                taps, [benchmark.rate(case, kind, n) for n in taps], "o-", ms=4, label=str(case)
            )
        axes.plot(taps, [peers.liquid(kind, n) for n in taps], "k--", label="liquid-dsp eqlms")
        axes.set(xscale="log", yscale="log", xlabel="Taps", title=word.capitalize())
        axes.set_xticks(taps, map(str, taps))
        axes.set_xticks([], minor=True)
        axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.grid(alpha=0.3)
    complex_.plot(taps, [peers.stock(n) for n in taps], "k:", label="linear_equalizer")
    real.set_ylabel("Million samples a second")
    complex_.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure.savefig(path, dpi=100)
