# SPDX-License-Identifier: GPL-3.0-or-later
"""Times every block beside GNU Radio, liquid-dsp and SpeexDSP, and prints Markdown tables."""

from __future__ import annotations

import argparse
from pathlib import Path

from gnuradio import correntropy, gr
from peers import Peers
from plot import draw
from tables import Benchmark
from timing import Timer

TABLES = [
    "receiver_targets",
    "receiver",
    "targets",
    "auto_targets",
    "canceller",
    "by_taps",
    "by_interface",
    "by_constellation",
    "by_input",
    "other_blocks",
    "memory",
]


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, "Unnamed processor")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="shorter, rougher tries")
    parser.add_argument(
        "--tables",
        nargs="+",
        choices=TABLES,
        default=TABLES,
        metavar="NAME",
        help=f"any of {', '.join(TABLES)}; by_taps also draws the plot",
    )
    parser.add_argument("--peers", type=Path, required=True, help="the built native_peers.so")
    parser.add_argument(
        "--output", type=Path, required=True, help="the folder for speed.md and speed.png"
    )
    options = parser.parse_args()

    timer = Timer(0.003, 1, 16_384) if options.quick else Timer(0.025, 5, 1_000_000)
    tap_counts = (5, 31, 101) if options.quick else (5, 11, 17, 31, 64, 101, 256)
    benchmark = Benchmark(timer, Peers(options.peers, timer), tap_counts)
    lines = []

    def show(line: str) -> None:
        lines.append(line)
        print(line, flush=True)

    show(f"{processor()}, {correntropy.simd_target()}, GNU Radio {gr.version()}.")
    show("Rates are in million input samples a second.")
    for name in options.tables:
        table = getattr(benchmark, name)
        show(f"\n### {table.__doc__}\n")
        for index, row in enumerate(table()):
            show(f"| {' | '.join(row)} |" + ("\n" + "|---" * len(row) + "|" if index == 0 else ""))

    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "speed.md").write_text("\n".join(lines) + "\n")
    if "by_taps" in options.tables:
        draw(benchmark, options.output / "speed.png")
    print(f"\nSaved in {options.output}")


if __name__ == "__main__":
    main()
