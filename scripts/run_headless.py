"""Compile an example with grcc and run it with no display; print its figures, or save its window.

The example must have a Throttle named `throttle`, by which its progress is counted.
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
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import correntropy
from PyQt5 import QtWidgets

_STALL_SECONDS = 30


def compile_example(example: Path) -> Any:
    """Return the flowgraph class that grcc generates."""
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(["grcc", "-o", folder, example], capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"grcc could not compile {example}:\n{result.stdout}{result.stderr}")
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


def figures_of(flowgraph: Any) -> dict[str, dict[str, float]]:
    """Return the readings of each link meter and adaptive block, by the block's name."""
    figures = {}
    for name, block in sorted(vars(flowgraph).items()):
        if isinstance(block, correntropy.link_meter):
            figures[name] = {"ser": block.ser(), "quiet_mse": block.latest().quiet_mse}
        elif hasattr(block, "restarts"):
            figures[name] = {"locked": block.locked(), "mer": block.mer()}
            if hasattr(flowgraph, "system"):
                error = np.sum(np.abs(block.taps() - flowgraph.system) ** 2)
                figures[name]["tap_error"] = float(10 * np.log10(error))
    return figures


def describe(figures: dict[str, float]) -> str:
    """Return one block's readings as a line of text."""
    formats = {
        "ser": "symbol error rate {:.1e}",
        "quiet_mse": "MSE between impulses {:.1f} dB",
        "locked": "locked: {}",
        "mer": "MER {:.1f} dB",
        "tap_error": "tap error {:.1f} dB",
    }
    return ", ".join(formats[key].format(value) for key, value in figures.items())


def main() -> None:
    """Run the example named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", type=Path)
    parser.add_argument("--items", type=int, default=50_000, help="how long to run")
    parser.add_argument("--rate", type=float, default=50_000, help="items a second")
    parser.add_argument("--parameters", type=json.loads, default={}, help="as a JSON object")
    parser.add_argument("--set", type=json.loads, default={}, help="variables to change early on")
    parser.add_argument("--png", type=Path, help="where to save the window")
    parser.add_argument("--json", type=Path, help="where to save the figures")
    arguments = parser.parse_args()

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # It warns of the missing desktop.
    application = QtWidgets.QApplication([])
    flowgraph = compile_example(arguments.example)(**arguments.parameters)
    flowgraph.throttle.set_sample_rate(arguments.rate)
    flowgraph.resize(1280, 800)
    flowgraph.show()
    flowgraph.start()
    try:
        run_until(flowgraph, arguments.items // 10)
        for name, value in arguments.set.items():
            getattr(flowgraph, f"set_{name}")(value)
        # Errors are counted over the second half, when the equalizers have settled.
        run_until(flowgraph, arguments.items // 2)
        for block in vars(flowgraph).values():
            if isinstance(block, correntropy.link_meter):
                block.restart_count()
        run_until(flowgraph, arguments.items)
    finally:
        flowgraph.stop()
        flowgraph.wait()
    application.processEvents()

    figures = figures_of(flowgraph)
    for name, readings in figures.items():
        print(f"{name:<22}{describe(readings)}")
    if arguments.json:
        arguments.json.write_text(json.dumps(figures))
    if arguments.png and not flowgraph.grab().save(str(arguments.png)):
        sys.exit(f"cannot write {arguments.png}")


if __name__ == "__main__":
    main()
