"""Compile an example with grcc and run it with no display; print its figures, or save its window.

Progress is counted by the Throttle named `throttle`, and figures cover the second half of the run.
Where there is a variable named `system`, it holds the taps that the filters should find. A block
named `bytes_out` should give `packet_bytes` for each `slot` symbols.
"""

from __future__ import annotations

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import correntropy
from gnuradio.correntropy.scoring import decibels
from PyQt5 import QtWidgets

_STALL_SECONDS = 30
_READINGS = 25


def compile_example(example: Path) -> Any:
    """Return the flowgraph class that grcc generates."""
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(["grcc", "-o", folder, example], capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"grcc could not compile {example}:\n{result.stdout}{result.stderr}")
        sys.path.append(folder)  # Embedded blocks are modules beside the flowgraph.
        return runpy.run_path(f"{folder}/{example.stem}.py")[example.stem]


def run_until(flowgraph: Any, items: int) -> None:
    """Keep the window alive until the throttle has passed this many items."""
    passed, deadline = 0, time.monotonic() + _STALL_SECONDS
    while passed < items:
        QtWidgets.QApplication.processEvents()
        time.sleep(0.01)
        if flowgraph.throttle.nitems_written(0) > passed:
            passed = flowgraph.throttle.nitems_written(0)
            deadline = time.monotonic() + _STALL_SECONDS
        elif time.monotonic() > deadline:
            sys.exit(f"the flowgraph stopped after {passed} of {items} items")


def fluctuating_figures(flowgraph: Any, block: Any) -> dict[str, float]:
    """Return the readings of a link meter or an adaptive block at this moment."""
    if isinstance(block, correntropy.link_meter):
        return {"quiet_mse": block.latest().quiet_mse}
    if hasattr(flowgraph, "system"):
        return {"tap_error": decibels(np.sum(np.abs(block.taps() - flowgraph.system) ** 2))}
    return {"mer": block.mer()}


def packet_counts(flowgraph: Any) -> Any:
    """Return how many packets have been delivered and received so far, or None if it has none."""
    if not hasattr(flowgraph, "bytes_out"):
        return None
    delivered = flowgraph.bytes_out.nitems_written(0) / flowgraph.packet_bytes
    return np.array([delivered, flowgraph.receiver.nitems_written(0) / flowgraph.slot])


def measure(flowgraph: Any, start: int, stop: int) -> dict[str, dict[str, float]]:
    """Return each block's error rate and median readings between two items, by its name."""
    members = vars(flowgraph).items()
    meters = {name: each for name, each in members if isinstance(each, correntropy.link_meter)}
    blocks = meters | {name: each for name, each in members if hasattr(each, "restarts")}
    run_until(flowgraph, start)
    for meter in meters.values():
        meter.restart_count()
    packets_before = packet_counts(flowgraph)
    history = defaultdict(list)
    for items in np.linspace(start, stop, _READINGS, dtype=int):
        run_until(flowgraph, items)
        for name, block in blocks.items():
            for key, value in fluctuating_figures(flowgraph, block).items():
                history[name, key].append(value)

    figures = {
        name: {"ser": blocks[name].ser()} if name in meters else {} for name in sorted(blocks)
    }
    for (name, key), values in history.items():
        figures[name][key] = float(np.median(values))
    if packets_before is not None:
        delivered, sent = packet_counts(flowgraph) - packets_before
        figures["bytes_out"] = {"delivered": delivered / sent}
    return figures


def describe(figures: dict[str, float]) -> str:
    """Return one block's readings as a line of text."""
    formats = {
        "ser": "symbol error rate {:.1e}",
        "quiet_mse": "MSE between impulses {:.1f} dB",
        "mer": "MER {:.1f} dB",
        "delivered": "{:.0%} of the packets",
        "tap_error": "tap error {:.1f} dB",
    }
    return ", ".join(formats[key].format(value) for key, value in figures.items())


def main() -> None:
    """Run the example named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", type=Path)
    parser.add_argument("--items", type=int, default=50_000, help="how many symbols to run for")
    parser.add_argument("--rate", type=float, default=50_000, help="symbols a second")
    parser.add_argument("--parameters", type=json.loads, default={}, help="as a JSON object")
    parser.add_argument("--set", type=json.loads, default={}, help="variables to change early on")
    parser.add_argument("--png", type=Path, help="where to save the window")
    parser.add_argument("--json", type=Path, help="where to save the figures")
    arguments = parser.parse_args()

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # It warns of the missing desktop.
    application = QtWidgets.QApplication([])
    flowgraph = compile_example(arguments.example)(**arguments.parameters)
    # An example that starts from a recording throttles its samples.
    per_symbol = flowgraph.sps if hasattr(flowgraph, "recording") else 1
    items = arguments.items * per_symbol
    flowgraph.throttle.set_sample_rate(arguments.rate * per_symbol)
    flowgraph.resize(1280, 800)
    flowgraph.show()
    flowgraph.start()
    try:
        run_until(flowgraph, items // 10)
        for name, value in arguments.set.items():
            getattr(flowgraph, f"set_{name}")(value)
        figures = measure(flowgraph, items // 2, items)
    finally:
        flowgraph.stop()
        flowgraph.wait()
    application.processEvents()

    for name, readings in figures.items():
        print(f"{name:<22}{describe(readings)}")
    if arguments.json:
        arguments.json.write_text(json.dumps(figures))
    if arguments.png and not flowgraph.grab().save(str(arguments.png)):
        sys.exit(f"cannot write {arguments.png}")
    # GNU Radio's Qt sinks read their widgets after Qt has freed them, so teardown can crash.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
