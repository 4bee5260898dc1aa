"""Runs the gr_correntropy command as a user does."""

import subprocess
import sys
from contextlib import ExitStack

import numpy as np

from gr_correntropy.reading import open_capture

COMMAND = [sys.executable, "-m", "gr_correntropy"]


def run(*arguments, **options):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options
    )
    result.stderr = result.stderr.decode()
    assert "Traceback" not in result.stderr, result.stderr
    return result


def read_capture(name, file_format=None):
    """The capture that the command opens, and all its samples."""
    with ExitStack() as stack:
        capture = open_capture(name, file_format, stack)
        return capture, np.concatenate(list(capture.chunks))
